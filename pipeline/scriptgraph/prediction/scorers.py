"""What every path model offers, how two are mixed as a weighted product, and the losses that choose the weight."""

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol, runtime_checkable

import numpy as np
from scipy.special import log_softmax

from scriptgraph.paths import next_counts
from scriptgraph.records import PathSet, Route

# Prefixes in, log probabilities [prefixes, steps + 1] out. The last column is stopping; steps done are -inf.
Scorer = Callable[[Sequence[Route]], np.ndarray]


@runtime_checkable
class Bounding(Protocol):
    """A scorer for which a bound is cheaper than a score."""

    def at_most(self, wanted: Mapping[Route, set[int] | None]) -> np.ndarray:
        """A scorer's rows, exact for stopping and for each prefix's wanted steps (`None`: all), else no lower."""


class PathModel(Protocol):
    def scorer(self, library: PathSet) -> Scorer:
        """A scorer for this task's steps, which the model need not have seen."""


def normalised(logits: np.ndarray | float, ruled_out: np.ndarray | bool = False) -> np.ndarray:
    """Each row as log probabilities, among the entries that are not `ruled_out`."""
    return log_softmax(np.where(ruled_out, -np.inf, logits), axis=-1)


# For each task, log probabilities [prefixes, steps + 1] and the share of paths that made each choice.
# Each distinct prefix counts once, as it does in the evaluation.
Choices = list[tuple[np.ndarray, np.ndarray]]
_MAX_CELLS = 200_000  # of prefixes times steps; past this, a loss is taken on a sample of the paths


def _blend(first: np.ndarray, second: np.ndarray, weight: float) -> np.ndarray:
    return normalised(weight * first + (1 - weight) * second)


def mixed(first: Scorer, second: Scorer, weight: float) -> Scorer:
    """Their product, in which `first` has this `weight`, and `second` the rest."""
    return lambda prefixes: _blend(first(prefixes), second(prefixes), weight)


def next_shares(task: PathSet, max_cells: int) -> tuple[list[Route], np.ndarray]:
    """As `next_counts`, with rows that sum to 1."""
    prefixes, counts = next_counts(task.paths, len(task.steps), max_cells)
    return prefixes, counts / counts.sum(axis=1, keepdims=True)


def choices(model: PathModel, tasks: Sequence[PathSet]) -> Choices:
    found = []
    for task in tasks:
        prefixes, shares = next_shares(task, _MAX_CELLS)
        found.append((model.scorer(task)(prefixes), shares))
    return found


def mean_loss(found: Choices) -> float:
    """In nats for each prefix."""
    total = -sum(shares[shares > 0] @ scores[shares > 0] for scores, shares in found)
    return total / sum(len(shares) for _, shares in found)


def best_mixture(first: Choices, second: Choices) -> tuple[float, float]:
    """The least mean loss, and the weight of `first` that gives it."""
    return min(
        (mean_loss([(_blend(one, other, weight), shares) for (one, shares), (other, _) in zip(first, second)]), weight)
        for weight in np.arange(1, 20) / 20
    )
