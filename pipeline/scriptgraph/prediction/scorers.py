"""What every path model offers, how two are mixed as a weighted product, and the losses that choose the weight."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Protocol, runtime_checkable

import numpy as np

from scriptgraph.paths import next_counts, some_paths
from scriptgraph.records import PathSet, Route

# Prefixes in, log probabilities [prefixes, steps + 1] out. The last column is stopping; steps done are -inf.
Scorer = Callable[[Sequence[Route]], np.ndarray]


@runtime_checkable
class Bounding(Protocol):
    """A scorer for which a bound is cheaper than a score."""

    def at_most(self, wanted: Mapping[Route, Collection[int] | None]) -> np.ndarray:
        """A scorer's rows, exact for stopping and for each prefix's wanted steps (`None`: all), else no lower."""


class PathModel(Protocol):
    def scorer(self, library: PathSet) -> Scorer:
        """A scorer for this task's steps, which the model need not have seen."""


def normalised(logits: np.ndarray) -> np.ndarray:
    shifted = logits - logits.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


# For each task, log probabilities [prefixes, steps + 1] and the share of paths that made each choice.
# Each distinct prefix counts once, as it does in the evaluation.
Choices = tuple[list[np.ndarray], list[np.ndarray]]
_MOST_CELLS = 200_000  # of prefixes times steps; past this, a loss is taken on a sample of the paths
_WEIGHTS = [step / 20 for step in range(1, 20)]


def _blend(first: np.ndarray, second: np.ndarray, weight: float) -> np.ndarray:
    return normalised(weight * first + (1 - weight) * second)


def mixed(first: Scorer, second: Scorer, weight: float) -> Scorer:
    def scorer(prefixes: Sequence[Route]) -> np.ndarray:
        return _blend(first(prefixes), second(prefixes), weight)

    return scorer


def choices(model: PathModel, tasks: Sequence[PathSet]) -> Choices:
    counts = [next_counts(some_paths(task.paths, len(task.steps), _MOST_CELLS), len(task.steps)) for task in tasks]
    scores = [model.scorer(task)(list(made)) for task, made in zip(tasks, counts)]
    return scores, [np.array([row / row.sum() for row in made.values()]) for made in counts]


def mean_loss(scores: Sequence[np.ndarray], counts: Sequence[np.ndarray]) -> float:
    total = -sum(made[made > 0] @ given[made > 0] for given, made in zip(scores, counts))
    return float(total / sum(made.sum() for made in counts))


def mixture_losses(first: Choices, second: Choices) -> dict[float, float]:
    """The mean loss at each weight of `first`."""
    pairs = list(zip(first[0], second[0]))
    counts = first[1]
    return {weight: mean_loss([_blend(*pair, weight) for pair in pairs], counts) for weight in _WEIGHTS}
