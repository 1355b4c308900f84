"""Fitting the model of a procedure. All that a graph claims of order and choice is read from its result."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import logsumexp

from scriptgraph.paths import listed_order
from scriptgraph.procedure.corrections import Corrections
from scriptgraph.procedure.methods import rivalry
from scriptgraph.procedure.observations import Observations
from scriptgraph.procedure.pairs import AFTER, BEFORE, likelihoods, list_trust, posterior
from scriptgraph.procedure.planning import best_plan
from scriptgraph.procedure.precedence import closure, simplest_order
from scriptgraph.procedure.tree import Plan
from scriptgraph.records import Pair, Route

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
    for a, b in priors.conflicts:
        apart[a, b] = apart[b, a] = _BY_RULE
    demanded = list(priors.corrections.required)  # to be one option among several would make them less than required
    apart[demanded] = apart[:, demanded] = -size * _BY_RULE
    likelihood, listed = likelihoods(seen), listed_order(priors.lists, size) > 0
    trust = list_trust(likelihood, listed)
    relations = posterior(likelihood, listed, trust, apart)

    before = seen.before(seen.shown)
    log_odds = relations[BEFORE] - logsumexp(relations[AFTER:], axis=0)
    borne_out = (log_odds > 0) & (before >= _FEWEST_VIDEOS) & (before > before.T)
    must = simplest_order(log_odds, borne_out, closure(priors.corrections.order, size))
    plan = best_plan(posterior(likelihood, listed, trust, _DECISIVE * apart), must)
    return Procedure(relations, must, plan, before, trust)
