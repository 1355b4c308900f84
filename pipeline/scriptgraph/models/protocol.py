"""What every path model offers."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Protocol, TypeVar

import numpy as np

from scriptgraph.core.records import PathSet, Route

# Prefixes in, log probabilities [prefixes, steps + 1] out. The last column is stopping; steps done are -inf.
Scorer = Callable[[Sequence[Route]], np.ndarray]
T = TypeVar("T")


class PathModel(Protocol):
    def scorer(self, library: PathSet) -> Scorer:
        """A scorer for this task's steps, which the model need not have seen."""


def normalised(logits: np.ndarray) -> np.ndarray:
    shifted = logits - logits.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


def done_matrix(prefixes: Sequence[Route], size: int) -> np.ndarray:
    """[prefixes, size + 1], true for the steps in each prefix."""
    done = np.zeros((len(prefixes), size + 1), dtype=bool)
    rows = np.repeat(np.arange(len(prefixes)), list(map(len, prefixes)))
    done[rows, np.fromiter(chain.from_iterable(prefixes), dtype=int)] = True
    return done


def next_counts(paths: Sequence[Route], size: int, weights: Sequence[float] | None = None) -> dict[Route, np.ndarray]:
    """For each prefix of the paths, how often each step, or stopping, came next."""
    counts: dict[Route, np.ndarray] = {}
    for path, weight in zip(paths, weights or [1.0] * len(paths)):
        for cut, step in enumerate((*path, size)):
            counts.setdefault(path[:cut], np.zeros(size + 1))[step] += weight
    return counts


def some_paths(paths: Sequence[T], size: int, cells: int) -> Sequence[T]:
    """Evenly spaced paths, so few that their prefixes times the steps come to about `cells`, or all if they do."""
    return paths[:: max(len(paths) * size * size // cells, 1)]
