"""Fitting the model of a procedure, and scoring it on held-out videos. A graph reads order and choice from it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product

import numpy as np
from scipy.special import log_softmax, logsumexp

from scriptgraph.paths import listed_order
from scriptgraph.procedure.methods import rivalry
from scriptgraph.procedure.observations import Observations
from scriptgraph.procedure.pairs import AFTER, BEFORE, list_trust, order_posterior
from scriptgraph.procedure.plan import best_plan
from scriptgraph.procedure.precedence import closure, direct_pairs, simplest_order, surest_order
from scriptgraph.procedure.reordering import corrected, users_order
from scriptgraph.procedure.tree import Plan, group, pairs
from scriptgraph.records import Corrections, Library, Route
from scriptgraph.text.instructions import either_or

_MIN_VIDEOS = 2  # that show a direct requirement
_BY_RULE = 30.0  # log odds, for the author's or the user's word
_CONFLICT = 4.0  # log odds: enough to make a choice of near steps, and not to undo the order between far ones
_USUAL_ORDER = 0.55  # the weight of the labels' order, which is only the usual one, beside that of a procedure
_SURE_TRUST = 0.8  # from which a list has its full weight


@dataclass(frozen=True, slots=True)
class Procedure:
    relations: np.ndarray  # [4, K, K]: the log probability of each relation between two steps
    must: np.ndarray  # [K, K]: the row's step has to come first; transitively closed, and part of the plan
    plan: Plan
    list_trust: float


def fit_procedure(seen: Observations, library: Library, lists: Sequence[Route], corrections: Corrections) -> Procedure:
    """The order of a task's steps, and the choices among them.

    Args:
        seen: What the videos show.
        library: The steps, with the choices that their author makes or hints at, and those that must not be combined.
        lists: The orders in which the steps are listed, if any.
        corrections: The user's word, which stands whatever the videos show.
    """
    size = len(library.steps)
    apart = rivalry(seen, library.menus)
    across = (pair for one, other in combinations(library.rivals, 2) for pair in product(one, other))
    by_rule = dict.fromkeys(library.conflicts, _CONFLICT) | dict.fromkeys(
        (*across, *either_or(library.texts)), _BY_RULE
    )
    for (a, b), log_odds in by_rule.items():
        apart[a, b] = apart[b, a] = log_odds
    demanded = list(corrections.required)  # to be one option among several would make them less than required
    apart[demanded] = apart[:, demanded] = -size * _BY_RULE
    weighed = seen.before(seen.weight)
    listed = listed_order(lists, size) > 0
    # An article or a draft is always in order. A user's list may just name the steps.
    trust = list_trust(weighed, listed) if library.fixed else 1.0
    is_a_procedure = not seen.labelled.any() or (library.lines and not library.label_order)
    weight = (1 if trust > _SURE_TRUST else trust) if is_a_procedure else _USUAL_ORDER * trust
    relations = log_softmax([*order_posterior(seen, weighed, listed, weight), apart], axis=0)

    before = seen.before(seen.shown)
    fixed = relations[BEFORE] - logsumexp(relations[AFTER:], axis=0)
    if listed.any() and is_a_procedure and trust >= 0.5:
        # Each pair of the list stands on its own evidence, which a step that the list lacks cannot sway.
        must = surest_order(fixed, (fixed > 0) & (listed | listed.T))
    else:
        must = simplest_order(fixed, (fixed > 0) & (before >= _MIN_VIDEOS) & (before > before.T))
    plan = best_plan(relations, must)
    plan = corrected(plan, corrections, size)
    in_order = pairs(plan, "sequence", size)
    if listed.any() and is_a_procedure:
        return Procedure(relations, in_order, plan, trust)
    kept = users_order(plan, corrections, size) | (must & in_order)
    return Procedure(relations, closure(direct_pairs(kept), size), plan, trust)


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


def held_out_fit(seen: Observations, fit: Callable[[Observations], Procedure], lists: Sequence[Route]) -> PlanFit:
    """Each half of the videos, against the plan that `fit` makes from the other half."""
    random = np.random.default_rng(0)
    videos = random.permutation(len(seen.shown))
    halves = seen.of_videos(videos[::2]), seen.of_videos(videos[1::2])
    shuffled = [replace(half, place=random.random(half.place.shape).argsort(axis=1)) for half in halves]

    def crossed(sources: Sequence[Observations]) -> Fit:
        return _fit([(fit(source).plan, test) for source, test in zip(sources, halves[::-1])])

    by_list = _fit([(group("sequence", lists[0]), seen)]) if any(lists[:1]) else None
    return PlanFit(crossed(halves), by_list, crossed(shuffled))
