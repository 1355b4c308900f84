"""Finding the plan that fits a task's paths.

A plan puts every pair of steps in one of four relations. Each relation has a log probability given the paths, and the
plan that is sought has the greatest sum. Groups are joined from the bottom up, the cheapest first: joining two costs
what is lost by giving them one relation to each other, and the same relation to every other group.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from scriptgraph.core.records import Pair, PathSet, Route
from scriptgraph.models.protocol import done_matrix
from scriptgraph.plans.noise import before_counts, beta_evidence, distant_reversals
from scriptgraph.plans.tree import Group, Plan, group, leaves

_BEFORE, _AFTER, _ANY, _EITHER = range(4)
_LEAST_SLIP = 0.04
_BOTH_ANYWAY = 0.05  # how often steps that exclude each other meet, beside how often chance would have them meet
_AGAINST_THE_LIST = np.array([0.0, -4.0, -2.0, -5.0])  # log prior of each relation, for a pair that a list orders
_WITHOUT_A_LIST = np.array([0.0, -0.01, -0.5, -5.0])  # for a pair in the order of its ids
_IN_A_MENU, _OVERRULES_A_MENU = 20.0, 1 / 3  # the share of the rarer step's videos that hold the other too
_FIXED = 1e6


def _scores(task: PathSet, menus: Sequence[Route], fixed: Sequence[Pair]) -> np.ndarray:
    """[4, K, K]: the log probability of each relation between the row's step and the column's."""
    size = len(task.steps)
    before, done = before_counts(task.paths, size), done_matrix(task.paths, size)[:, :-1]
    uses = done.sum(axis=0)
    in_order = beta_evidence(before, 1 / max(distant_reversals(before), _LEAST_SLIP) - 1, 1)
    by_chance = np.outer(uses, uses) / max(len(task.paths), 1)
    apart = (1 - _BOTH_ANYWAY) * by_chance + (before + before.T) * np.log(_BOTH_ANYWAY)  # a ratio of Poissons
    scores = np.array([in_order, in_order.T, beta_evidence(before), beta_evidence(before, 1, 1) + apart])

    listed = before_counts(task.linear, size)
    unlisted = np.triu(listed == listed.T, 1)
    prior = _AGAINST_THE_LIST[:, None, None] * (listed > listed.T) + _WITHOUT_A_LIST[:, None, None] * unlisted
    for a, b in fixed:
        prior[_BEFORE, a, b] += _FIXED
    prior += prior[[_AFTER, _BEFORE, _ANY, _EITHER]].transpose(0, 2, 1)
    together = before + before.T
    for a, b in (pair for menu in menus for pair in combinations(menu, 2)):
        if together[a, b] < max(_OVERRULES_A_MENU * min(uses[a], uses[b]), 2):
            prior[_EITHER, a, b] = prior[_EITHER, b, a] = _IN_A_MENU
    return (scores + prior) * (1 - np.eye(size))


def _disagreement(towards: np.ndarray) -> np.ndarray:
    """[K, K]: what two groups lose by sharing one relation to a third, given each one's scores [4, K] towards it."""
    regret = towards.max(axis=0) - towards
    return np.minimum.reduce([row[:, None] + row for row in regret])


def _cost_through(scores: np.ndarray, third: int) -> np.ndarray:
    cost = _disagreement(scores[:, :, third])
    cost[third], cost[:, third] = 0, 0
    return cost


def _in_usual_order(plan: Plan, earliness: np.ndarray) -> Plan:
    if not isinstance(plan, Group):
        return plan
    parts = [_in_usual_order(part, earliness) for part in plan.parts]
    if plan.kind != "sequence":
        parts.sort(key=lambda part: (-earliness[leaves(part)].mean(), leaves(part)))
    return Group(plan.kind, tuple(parts))


def mine_plan(task: PathSet, menus: Sequence[Route] = (), fixed: Sequence[Pair] = ()) -> Plan:
    """Where the paths say little, the plan keeps to the task's list. It keeps the `fixed` pairs in any case."""
    size, scores = len(task.steps), _scores(task, menus, fixed)
    earliness = np.sign(scores[_BEFORE] - scores[_AFTER]).sum(axis=1)
    parts: dict[int, Plan] = {step: step for step in range(size)}
    cost = np.diag(np.full(size, np.inf))
    for third in range(size):
        cost += _cost_through(scores, third)
    while len(parts) > 1:
        a, b = map(int, np.unravel_index(cost.round(4).argmin(), cost.shape))
        relation, first, second = scores[:, a, b].argmax(), parts[a], parts.pop(b)
        if relation in (_BEFORE, _AFTER):
            parts[a] = group("sequence", (first, second) if relation == _BEFORE else (second, first))
        else:
            parts[a] = group("any_order" if relation == _ANY else "one_of", (first, second))

        # The joined group takes a's row and column.
        cost -= _cost_through(scores, a) + _cost_through(scores, b)
        scores[:, a] += scores[:, b]
        scores[:, :, a] += scores[:, :, b]
        scores[:, b] = scores[:, :, b] = scores[:, a, a] = 0
        cost += _cost_through(scores, a)
        regret = scores.max(axis=0) - scores
        lost = (regret + regret[:, a : a + 1]).min(axis=0)  # [the other group, the third]
        anew = lost.sum(axis=1) - lost[:, a] - lost.diagonal()
        cost[a] = cost[:, a] = [anew[other] if other in parts and other != a else np.inf for other in range(size)]
        cost[b] = cost[:, b] = np.inf
    (whole,) = parts.values()
    return _in_usual_order(whole, earliness)
