"""How often paths are wrong, by a person's mistake or by a labeller's, and what that leaves of a pair's order.

The model: a pair that must keep its order is reversed in at most a share `slip` of the paths, the same for the whole
task. A pair that need not is reversed in a share drawn from Beta(2, 2).
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import betaln, xlogy

from scriptgraph.core.records import Route
from scriptgraph.models.protocol import done_matrix

_USUALLY, _MOSTLY_DONE = 0.8, 0.7
_FREE = 2.0
_MOST_SLIP = 0.1


def before_counts(paths: Sequence[Route], size: int) -> np.ndarray:
    """[K, K]: the paths in which the row's step comes before the column's."""
    counts = np.zeros((size, size), dtype=int)
    for path in paths:
        counts[np.ix_(path, path)] += np.triu(np.ones((len(path), len(path)), dtype=int), 1)
    return counts


def distant_reversals(before: np.ndarray) -> float:
    """The share of reversals among pairs that usually have steps between them. Neighbours may swap by free choice."""
    both = before + before.T
    usual = (before >= _USUALLY * both) & (both > 0)
    distant = usual & (usual.astype(float) @ usual >= 2)
    return float(before.T[distant].sum() / max(both[distant].sum(), 1))


def slip_rate(paths: Sequence[Route], before: np.ndarray) -> float:
    """A step is taken to be put beside its place about as often as it is put far from it or left out."""
    done = done_matrix(paths, len(before))[:, :-1]
    expected = done[:, done.mean(axis=0) >= _MOSTLY_DONE]
    return min(distant_reversals(before) + (~expected).sum() / max(expected.size, 1), _MOST_SLIP)


def beta_evidence(before: np.ndarray, kept: float = _FREE, broken: float = _FREE) -> np.ndarray:
    """[K, K]: log P(counts), if the row's step comes first in a share of the paths drawn from Beta(kept, broken)."""
    return betaln(kept + before, broken + before.T) - betaln(kept, broken)


def must_precede(paths: Sequence[Route], before: np.ndarray) -> np.ndarray:
    """[K, K]: whether a fixed order explains the counts better than a free one. Beforehand, each direction has half
    the chance of no order at all."""
    slip = np.minimum(slip_rate(paths, before), before.T / np.maximum(before + before.T, 1))
    return xlogy(before.T, slip) + xlogy(before, 1 - slip) - np.log(2) > beta_evidence(before)
