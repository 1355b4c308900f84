"""The model's posterior: for each pair of steps, the chance of each relation between them.

    log P(relation | videos) = log P(the pair's counts | relation) + log P(relation | the list) + constant

A pair in a fixed order is reversed only by slips, which have one rate for the whole task. A pair in a free order is
reversed in a share of the videos that is drawn from Beta(2, 2). Where the reader has confused a step, the counts
follow any of these, whatever the truth.
"""

import numpy as np
from scipy.special import betaln, expit, log_softmax, logsumexp, xlogy

from scriptgraph.procedure.observations import Observations

BEFORE, AFTER, FREE, RIVAL = range(4)  # of the row's step, to the column's
_LISTED = np.array([0.96, 0.01, 0.03])  # the prior of the first three, where a list has the row's step first
# Where no list speaks. In narration, misheard steps look like freedom, so that takes more evidence.
_UNLISTED_LABELS = np.array([0.25, 0.25, 0.5])
_UNLISTED_WORDS = np.array([0.3, 0.3, 0.4])
_MAX_LABEL_SLIP = 0.1
_MAX_WORD_SLIP = 0.2
_USUAL_ORDER_SHARE = 0.8
_USUAL_STEP_SHARE = 0.7
_FREE_BETA = 2.0
_TRUST_LOG_ODDS = 0.75  # that a user's list is in order, before any video is seen
_FEW_STEPS_LOG_ODDS = (
    10.0  # more, shared among the steps that videos place: among few, one misplaced looks like no order
)
_AGREEMENT = 1.25  # how far such a list bears out what the videos lean towards


def _slip_rate(seen: Observations, before: np.ndarray) -> float:
    """A step is taken to be put beside its place about as often as it is put far from it or left out.

    Only distant pairs show slips for sure, since neighbours may swap by free choice.
    """
    both = before + before.T
    usual = (before >= _USUAL_ORDER_SHARE * both) & (both > 0)
    distant = usual & (usual.astype(float) @ usual >= 2)
    expected = seen.shown[:, seen.shown.sum(axis=0) >= _USUAL_STEP_SHARE * len(seen.shown)]
    moved = before.T[distant].sum() / max(both[distant].sum(), 1)
    left_out = 1 - expected.mean() if expected.size else 1
    return min(moved + left_out, _MAX_LABEL_SLIP if seen.labelled.any() else _MAX_WORD_SLIP)


def order_posterior(seen: Observations, before: np.ndarray, listed: np.ndarray, list_weight: float) -> np.ndarray:
    """[3, K, K]: the log probability of either fixed order and of a free one, for steps that are no rivals.

    Args:
        seen: What the videos show.
        before: [K, K], their weighed count of the row's step coming first.
        listed: [K, K], true where a list has the row's step first.
        list_weight: From 0 for a list that says nothing, to 1 for a procedure that is in order.
    """
    after = before.T
    slip = np.minimum(_slip_rate(seen, before), after / np.maximum(before + after, 1e-9))
    fixed = xlogy(before, 1 - slip) + xlogy(after, slip + 1e-4)
    free = betaln(_FREE_BETA + before, _FREE_BETA + after) - betaln(_FREE_BETA, _FREE_BETA)
    if_understood = np.array([fixed, fixed.T, free])
    likelihood = seen.discounted(if_understood, logsumexp(if_understood, axis=0, b=1 / 3))

    unlisted = _UNLISTED_LABELS if seen.labelled.any() else _UNLISTED_WORDS
    leaning = list_weight * _LISTED + (1 - list_weight) * unlisted
    prior = np.array([unlisted, leaning, leaning[[AFTER, BEFORE, FREE]]]).T[:, listed + 2 * listed.T]
    return log_softmax(likelihood + np.log(prior), axis=0)


def list_trust(before: np.ndarray, listed: np.ndarray) -> float:
    """The chance that the list is in order, by how far the videos agree with it beside a list in random order."""
    lead = (before - before.T) / (before + before.T + 2) * (listed | listed.T)
    variance = ((lead[listed] ** 2).sum() + (lead.sum(axis=1) ** 2).sum()) / 3  # of the sum below, over all orders
    expected = _AGREEMENT * (lead[listed] ** 2).sum()
    prior = _TRUST_LOG_ODDS + _FEW_STEPS_LOG_ODDS / max(lead.any(axis=0).sum(), 1)
    return float(expit(prior + expected * (lead[listed].sum() - expected / 2) / (variance + 1e-9)))
