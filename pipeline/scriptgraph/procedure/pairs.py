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
_LISTED = np.array([0.96, 0.01, 0.03])  # the prior of the first three, where a list in order has the row's step first
_UNLISTED_LABELS = np.array([0.25, 0.25, 0.5])  # where no list speaks
_UNLISTED_WORDS = np.array([0.3, 0.3, 0.4])  # the same for narration, in which misheard steps look like freedom
_TRUST_LOG_ODDS = 1.0  # that a list is in order, before any video is seen
_AGREEMENT = 0.7  # of videos with a list that is in order, on a scale from -1 to 1
_FREE_BETA = 2.0
_USUAL_ORDER_SHARE = 0.8
_USUAL_STEP_SHARE = 0.7
_MAX_SLIP = 0.1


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
    return min(moved + left_out, _MAX_SLIP)


def likelihoods(seen: Observations, before: np.ndarray) -> np.ndarray:
    """[3, K, K]: the log probability of each pair's counts in `before`, if it is in either fixed order or is free."""
    after = before.T
    slip = np.minimum(_slip_rate(seen, before), after / np.maximum(before + after, 1e-9))
    fixed = xlogy(before, 1 - slip) + xlogy(after, slip + 1e-4)
    free = betaln(_FREE_BETA + before, _FREE_BETA + after) - betaln(_FREE_BETA, _FREE_BETA)
    if_understood = np.array([fixed, fixed.T, free])
    return seen.discounted(if_understood, logsumexp(if_understood, axis=0, b=1 / 3))


def list_trust(before: np.ndarray, listed: np.ndarray) -> float:
    """The chance that the list is in order, by how far the videos agree with it beside a list in random order."""
    lead = (before - before.T) / (before + before.T + 2) * (listed | listed.T)
    variance = ((lead**2).sum() / 2 + (lead.sum(axis=1) ** 2).sum()) / 3  # of the sum below, over all orders
    expected = _AGREEMENT * np.abs(lead[listed]).sum()
    return float(expit(_TRUST_LOG_ODDS + expected * (lead[listed].sum() - expected / 2) / (variance + 1e-9)))


def posterior(likelihood: np.ndarray, listed: np.ndarray, trust: float, has_labels: bool) -> np.ndarray:
    """[3, K, K]: the log probability of either fixed order and of a free one, for steps that are no rivals."""
    unlisted = _UNLISTED_LABELS if has_labels else _UNLISTED_WORDS
    leaning = trust * _LISTED + (1 - trust) * unlisted
    prior = np.array([unlisted, leaning, leaning[[AFTER, BEFORE, FREE]]]).T[:, listed + 2 * listed.T]
    return log_softmax(likelihood + np.log(prior), axis=0)
