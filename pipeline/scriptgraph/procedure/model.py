"""Fitting the model of a procedure, and scoring it on held-out videos. A graph reads order and choice from it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, product

import numpy as np
from scipy.special import logsumexp

from scriptgraph.paths import listed_order
from scriptgraph.procedure.methods import rivalry
from scriptgraph.procedure.observations import Observations
from scriptgraph.procedure.pairs import AFTER, BEFORE, likelihoods, list_trust, posterior
from scriptgraph.procedure.plan import best_plan
from scriptgraph.procedure.precedence import closure, simplest_order
from scriptgraph.procedure.tree import Plan, group, pairs
from scriptgraph.records import Corrections, Pair, Route

_FEWEST_VIDEOS = 2  # that show a direct requirement
_BY_RULE = 30.0  # log odds
_DECISIVE = 3  # a choice excuses steps, so a plan weighs it more than an order and lets no other step slip into it


@dataclass(frozen=True, slots=True)
class Priors:
    """What is known of a task without its videos."""

    lists: tuple[Route, ...] = ()
    menus: tuple[Route, ...] = ()
    conflicts: tuple[Pair, ...] = ()
    corrections: Corrections = field(default_factory=Corrections)
    rivals: tuple[Route, ...] = ()  # methods, by their author's word


@dataclass(frozen=True, slots=True)
class Procedure:
    relations: np.ndarray  # [4, K, K]: the log probability of each relation between two steps
    must: np.ndarray  # [K, K]: the row's step has to come first; transitively closed, and part of the plan
    plan: Plan
    before: np.ndarray  # [K, K]: the videos in which both steps are labelled or heard, the row's first
    list_trust: float


def fit_procedure(seen: Observations, priors: Priors) -> Procedure:
    size = seen.shown.shape[1]
    apart = rivalry(seen, priors.menus)
    across = (pair for one, other in combinations(priors.rivals, 2) for pair in product(one, other))
    for a, b in (*priors.conflicts, *across):
        apart[a, b] = apart[b, a] = _BY_RULE
    demanded = list(priors.corrections.required)  # to be one option among several would make them less than required
    apart[demanded] = apart[:, demanded] = -size * _BY_RULE
    likelihood = likelihoods(seen)
    listed = listed_order(priors.lists, size) > 0
    trust = list_trust(likelihood, listed)
    relations = posterior(likelihood, listed, trust, apart)

    before = seen.before(seen.shown)
    log_odds = relations[BEFORE] - logsumexp(relations[AFTER:], axis=0)
    borne_out = (log_odds > 0) & (before >= _FEWEST_VIDEOS) & (before > before.T)
    must = simplest_order(log_odds, borne_out, closure(priors.corrections.order, size))
    plan = best_plan(posterior(likelihood, listed, trust, _DECISIVE * apart), must)
    return Procedure(relations, must, plan, before, trust)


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
    whole = []
    counts = np.zeros(3)
    for plan, seen in folds:
        size = seen.shown.shape[1]
        before = seen.before(seen.shown)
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
