"""How well a plan fits paths that it was not made from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from scriptgraph.core.records import Pair, PathSet, Route
from scriptgraph.plans.mining import mine_plan
from scriptgraph.plans.noise import before_counts
from scriptgraph.plans.tree import Plan, group, pairs


@dataclass(frozen=True, slots=True)
class Fit:
    """A plan that fixes nothing allows everything, so `pairs_fixed` goes with the other two."""

    paths_allowed: float  # the share of the paths that break no order or choice
    pairs_allowed: float  # the same of their pairs of steps
    pairs_fixed: float  # the share of those pairs that the plan has in a sequence or a choice


def _fit(folds: Sequence[tuple[Plan, Sequence[Route]]], size: int) -> Fit:
    whole, counts = [], np.zeros(3)
    for plan, paths in folds:
        forbidden, before = pairs(plan, "sequence", size).T | pairs(plan, "one_of", size), before_counts(paths, size)
        whole += [not np.triu(forbidden[np.ix_(path, path)]).any() for path in paths]
        counts += before.sum(), before[forbidden].sum(), before[forbidden | forbidden.T].sum()
    broken, fixed = counts[1:] / max(counts[0], 1)
    return Fit(*(round(float(share), 3) for share in (np.mean(whole), 1 - broken, fixed)))


def held_out_fit(task: PathSet, menus: Sequence[Route], fixed: Sequence[Pair]) -> Fit:
    """Each half of the paths, against a plan from the other half."""
    random = np.random.default_rng(0)
    paths = [task.paths[number] for number in random.permutation(len(task.paths))]
    halves = tuple(paths[::2]), tuple(paths[1::2])
    plans = [mine_plan(replace(task, paths=half), menus, fixed) for half in halves]
    return _fit(list(zip(plans, halves[::-1])), len(task.steps))


def list_fit(task: PathSet) -> Fit | None:
    return _fit([(group("sequence", task.linear[0]), task.paths)], len(task.steps)) if any(task.linear[:1]) else None
