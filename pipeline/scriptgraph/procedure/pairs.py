"""The model's posterior: for each pair of steps, the chance of each relation between them.

    log P(relation | videos) = log P(the pair's counts | relation) + log P(relation | the list) + constant

A pair in a fixed order is reversed only by slips, whether a person's, a labeller's or the reader's. They have one rate
for the whole task. A pair in a free order is reversed in a share of the videos that is drawn from Beta(2, 2).
"""

import numpy as np
from scipy.special import betaln, expit, log_softmax, logit, logsumexp, xlogy

from scriptgraph.procedure.observations import Observations

BEFORE, AFTER, FREE, RIVAL = range(4)  # of the row's step, to the column's
_UNLISTED = np.array([0.25, 0.25, 0.5])  # the prior of the first three, where no list speaks
_LISTED = np.array([0.88, 0.04, 0.08])  # and where a list that is in order has the row's step first
_TRUST = 0.7  # that a list is in order, before any video is seen
_FREE = 2.0
_USUALLY = 0.8
_MOSTLY_SHOWN = 0.7
_MOST_SLIP = 0.1


def slip_rate(seen: Observations, before: np.ndarray) -> float:
    """A step is taken to be put beside its place about as often as it is put far from it or left out.

    Only distant pairs show slips for sure, since neighbours may swap by free choice.
    """
    both = before + before.T
    usual = (before >= _USUALLY * both) & (both > 0)
    distant = usual & (usual.astype(float) @ usual >= 2)
    expected = seen.shown[:, seen.shown.sum(axis=0) >= _MOSTLY_SHOWN * len(seen.shown)]
    moved = before.T[distant].sum() / max(both[distant].sum(), 1)
    left_out = 1 - expected.mean() if expected.size else 1
    return float(min(moved + left_out, _MOST_SLIP))


def likelihoods(seen: Observations) -> np.ndarray:
    """[3, K, K]: the log probability of each pair's counts, if it is in either fixed order or is free."""
    before = seen.before(seen.weight)
    slip = np.minimum(slip_rate(seen, before), before.T / np.maximum(before + before.T, 1e-9))
    fixed = xlogy(before, 1 - slip) + xlogy(before.T, slip + 1e-4)
    free = betaln(_FREE + before, _FREE + before.T) - betaln(_FREE, _FREE)
    return np.array([fixed, fixed.T, free])


def list_trust(likelihood: np.ndarray, listed: np.ndarray) -> float:
    """The chance that the list is in order, and not arbitrary."""
    in_order, arbitrary = (logsumexp(likelihood[:, listed], 0, prior[:, None]) for prior in (_LISTED, _UNLISTED))
    facts = min(4 / len(listed), 1)  # K steps have K² / 2 pairs, which are worth about 2 K facts
    return float(expit(logit(_TRUST) + facts * (in_order - arbitrary).sum()))


def posterior(likelihood: np.ndarray, listed: np.ndarray, trust: float, rivalry: np.ndarray) -> np.ndarray:
    """[4, K, K] of log probabilities. `rivalry` is the log odds that two steps belong to rival methods."""
    leaning = trust * _LISTED + (1 - trust) * _UNLISTED
    prior = np.tile(_UNLISTED[:, None, None], (1, *listed.shape))
    prior[:, listed] = leaning[:, None]
    prior[:, listed.T] = leaning[[AFTER, BEFORE, FREE], None]
    return log_softmax([*log_softmax(likelihood + np.log(prior), axis=0), rivalry], axis=0)
