"""How well a plan fits videos that it was not made from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from scriptgraph.procedure.model import Priors, fit_procedure
from scriptgraph.procedure.observations import Observations
from scriptgraph.procedure.tree import Plan, group, pairs


@dataclass(frozen=True, slots=True)
class Fit:
    """A plan that fixes nothing allows everything, so `pairs_fixed` goes with the other two."""

    paths_allowed: float  # the share of the paths that break no order or choice
    pairs_allowed: float  # the same of their pairs of steps
    pairs_fixed: float  # the share of those pairs that the plan has in a sequence or a choice

    @property
    def order_score(self) -> float:
        """The share of pairs that are fixed and kept, less that of those broken. Fixing nothing gives 0."""
        return round(self.pairs_fixed - 2 * (1 - self.pairs_allowed), 3)


@dataclass(frozen=True, slots=True)
class PlanFit:
    """How held-out videos fit a plan made without them. The controls are the list, and a plan from shuffled videos."""

    plan: Fit
    list: Fit | None
    shuffled: Fit | None = None


def _fit(folds: Sequence[tuple[Plan, Observations]]) -> Fit:
    whole, counts = [], np.zeros(3)
    for plan, seen in folds:
        size, before = seen.shown.shape[1], seen.before(seen.shown)
        forbidden = pairs(plan, "sequence", size).T | pairs(plan, "one_of", size)
        for shown, place in zip(seen.shown, seen.place):
            whole.append(not (forbidden[np.ix_(shown, shown)] & (place[shown, None] < place[shown])).any())
        counts += before.sum(), before[forbidden].sum(), before[forbidden | forbidden.T].sum()
    broken, fixed = counts[1:] / max(counts[0], 1)
    return Fit(*(round(float(share), 3) for share in (np.mean(whole), 1 - broken, fixed)))


def held_out_fit(seen: Observations, priors: Priors) -> PlanFit:
    """Each half of the videos, against a plan from the other half."""
    random = np.random.default_rng(0)
    videos = random.permutation(len(seen.shown))
    halves = seen.of_videos(videos[::2]), seen.of_videos(videos[1::2])
    shuffled = [replace(half, place=random.random(half.place.shape).argsort(axis=1)) for half in halves]

    def crossed(sources: Sequence[Observations]) -> Fit:
        return _fit([(fit_procedure(source, priors).plan, test) for source, test in zip(sources, halves[::-1])])

    by_list = _fit([(group("sequence", priors.lists[0]), seen)]) if any(priors.lists[:1]) else None
    return PlanFit(crossed(halves), by_list, crossed(shuffled))
