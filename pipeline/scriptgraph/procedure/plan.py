"""From the relations of pairs to a plan, which nests them.

The plan that is sought has the greatest sum of its pairs' log probabilities, among those that keep what must come
first. Groups are joined from the bottom up, the cheapest first: joining two costs what is lost by giving them one
relation to each other, and the same relation to every other group.
"""

import heapq

import numpy as np

from scriptgraph.procedure.pairs import AFTER, BEFORE, FREE
from scriptgraph.procedure.tree import Group, Plan, group, leaves

_CERTAIN = 1e6


def _disagreement(towards: np.ndarray) -> np.ndarray:
    """[K, K]: what two groups lose by sharing one relation to a third, given each one's scores [4, K] towards it."""
    regret = towards.max(axis=0) - towards
    return np.minimum.reduce([row[:, None] + row for row in regret])


def _cost_through(scores: np.ndarray, third: int) -> np.ndarray:
    cost = _disagreement(scores[:, :, third])
    cost[third] = 0
    cost[:, third] = 0
    return cost


def _earliness(relations: np.ndarray) -> np.ndarray:
    """[K]: how many more steps are expected after each than before it."""
    return (np.exp(relations[BEFORE]) - np.exp(relations[AFTER])).sum(axis=1).round(6)


def _in_usual_order(plan: Plan, earliness: np.ndarray) -> Plan:
    if not isinstance(plan, Group):
        return plan
    parts = [_in_usual_order(part, earliness) for part in plan.parts]
    if plan.kind != "sequence":
        parts.sort(key=lambda part: (-earliness[leaves(part)].mean().round(2), leaves(part)))
    return Group(plan.kind, tuple(parts))


def _cheapest(cost: np.ndarray, must: np.ndarray) -> tuple[int, int]:
    """Of the pairs of groups that no other has to come between."""
    left = cost.round(4)
    while True:
        a, b = map(int, np.unravel_index(left.argmin(), left.shape))
        if not (must[a] & must[:, b] | must[b] & must[:, a]).any():
            return a, b
        left[a, b] = left[b, a] = np.inf


def _join_in_order(must: np.ndarray, a: int, b: int) -> None:
    """What had to come before either group now comes before all that had to follow either."""
    earlier = must[:, a] | must[:, b]
    later = must[a] | must[b]
    earlier[a] = later[a] = True
    must[np.ix_(earlier, later)] = True
    must[b] = must[:, b] = must[a, a] = False


def _joined(scores: np.ndarray, must: np.ndarray) -> Plan:
    size = len(must)
    parts: dict[int, Plan] = {step: step for step in range(size)}
    cost = np.diag(np.full(size, np.inf))
    for third in range(size):
        cost += _cost_through(scores, third)
    while len(parts) > 1:
        a, b = _cheapest(cost, must)
        relation = BEFORE if must[a, b] else AFTER if must[b, a] else scores[:, a, b].argmax()
        first = parts[a]
        second = parts.pop(b)
        if relation in (BEFORE, AFTER):
            parts[a] = group("sequence", (first, second) if relation == BEFORE else (second, first))
        else:
            parts[a] = group("any_order" if relation == FREE else "one_of", (first, second))

        # The joined group takes a's row and column.
        _join_in_order(must, a, b)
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
    return whole


def best_plan(relations: np.ndarray, must: np.ndarray) -> Plan:
    """`relations` [4, K, K] are log probabilities. Wherever `must` [K, K] holds, the plan has a sequence."""
    scores = relations * (1 - np.eye(len(must)))
    scores[BEFORE, must] = scores[AFTER, must.T] = _CERTAIN
    return _in_usual_order(_joined(scores, must.copy()), _earliness(relations))


def likeliest_order(plan: Plan, relations: np.ndarray) -> list[int]:
    """One order of all the steps that keeps to the plan. The parts of an any-order group are interleaved."""
    earliness = _earliness(relations)

    def in_a_row(part: Plan) -> list[int]:
        if not isinstance(part, Group):
            return [part]
        rows = list(map(in_a_row, part.parts))
        if part.kind == "any_order":
            return list(heapq.merge(*rows, key=lambda step: -earliness[step]))
        return [step for row in rows for step in row]

    return in_a_row(plan)
