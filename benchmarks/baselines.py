"""The path models of Table 1 that need no network."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scriptgraph.paths import done_matrix, move_counts
from scriptgraph.prediction.scorers import Scorer, normalised
from scriptgraph.records import PathSet, Route

_CERTAIN = 50.0  # logits this far apart leave a search no choice


def _undone(prefixes: Sequence[Route], logits: np.ndarray) -> np.ndarray:
    return normalised(np.where(done_matrix(prefixes, logits.shape[1] - 1), -np.inf, logits))


class RandomModel:
    def scorer(self, library: PathSet) -> Scorer:
        random = np.random.default_rng(0)
        return lambda prefixes: _undone(prefixes, _CERTAIN * random.random((len(prefixes), len(library.steps) + 1)))


class Linear:
    """The steps after the last one done, in the given order, and then the end."""

    def scorer(self, library: PathSet) -> Scorer:
        size = len(library.steps)
        ring = [*dict.fromkeys([*library.linear[0], *range(size)]), size]
        place = np.argsort(ring)
        ahead = (place - place[:, None]) % len(ring)
        return lambda prefixes: _undone(prefixes, -_CERTAIN * ahead[[(size, *prefix)[-1] for prefix in prefixes]])


@dataclass(frozen=True)
class Bigrams:
    training: Sequence[PathSet]

    def scorer(self, library: PathSet) -> Scorer:
        size = len(library.steps)
        counts = move_counts(next(task.paths for task in self.training if task.task == library.task), size)
        logits = np.log(counts + 0.1)
        return lambda prefixes: _undone(prefixes, logits[[(size, *prefix)[-1] for prefix in prefixes]])
