"""What every path model offers."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from scriptgraph.records import PathSet, Route

# Prefixes in, log probabilities [prefixes, steps + 1] out. The last column is stopping; steps done are -inf.
Scorer = Callable[[Sequence[Route]], np.ndarray]


class PathModel(Protocol):
    def scorer(self, library: PathSet) -> Scorer:
        """A scorer for this task's steps, which the model need not have seen."""


def normalised(logits: np.ndarray) -> np.ndarray:
    shifted = logits - logits.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
