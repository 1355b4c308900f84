"""What every path model offers."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from scriptgraph.core.records import PathSet, Route

# Prefixes in, log probabilities [prefixes, steps + 1] out. The last column is stopping; steps done are -inf.
Scorer = Callable[[Sequence[Route]], np.ndarray]


class PathModel(Protocol):
    def scorer(self, library: PathSet) -> Scorer:
        """A scorer for this task's steps, which the model need not have seen."""


def normalised(logits: np.ndarray) -> np.ndarray:
    shifted = logits - logits.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


def done_matrix(prefixes: Sequence[Route], size: int) -> np.ndarray:
    """[prefixes, size + 1], true for the steps in each prefix."""
    done = np.zeros((len(prefixes), size + 1), dtype=bool)
    for row, prefix in enumerate(prefixes):
        done[row, list(prefix)] = True
    return done


def next_counts(paths: Sequence[Route], size: int, weights: Sequence[float] | None = None) -> dict[Route, np.ndarray]:
    """For each prefix of the paths, how often each step, or stopping, came next."""
    counts: dict[Route, np.ndarray] = {}
    for path, weight in zip(paths, weights or [1.0] * len(paths)):
        for cut, step in enumerate((*path, size)):
            counts.setdefault(path[:cut], np.zeros(size + 1))[step] += weight
    return counts
