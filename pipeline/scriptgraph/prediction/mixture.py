"""Mixing two scorers as a weighted product, and the losses by which the weight is chosen."""

from collections.abc import Sequence

import numpy as np

from scriptgraph.paths import next_counts, some_paths
from scriptgraph.prediction.protocol import PathModel, Scorer, normalised
from scriptgraph.records import PathSet, Route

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
    return float(
        -sum(made[made > 0] @ given[made > 0] for given, made in zip(scores, counts))
        / sum(made.sum() for made in counts)
    )


def mixture_losses(first: Choices, second: Choices) -> dict[float, float]:
    """The mean loss at each weight of `first`."""
    return {
        weight: mean_loss([_blend(*pair, weight) for pair in zip(first[0], second[0])], first[1]) for weight in _WEIGHTS
    }
