"""A task's steps, and what its videos sound like on the whole, wherever the steps may be in them.

Shapes are for K steps, and vectors of D numbers.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import add

import numpy as np

from scriptgraph.alignment.arrays import unit
from scriptgraph.alignment.passages import Speech
from scriptgraph.alignment.scale import Scale
from scriptgraph.core.records import Library

_MOST_WORDS = 5_000  # that a task learns from
_SHRINKAGE = 3  # of the covariance, in units of its mean eigenvalue


@dataclass(frozen=True)
class Topic:
    library: Library
    steps: np.ndarray  # [K, D]
    scale: Scale
    centre: np.ndarray  # [D], the mean passage
    whiten: np.ndarray  # [D, D]: shrinks the directions along which the task's passages vary most
    words: tuple[str, ...]  # the commonest that several videos say
    rarity: np.ndarray  # of each word: log(passages / passages that hold it)

    @cached_property
    def columns(self) -> dict[str, int]:
        return {word: column for column, word in enumerate(self.words)}

    @cached_property
    def meanings(self) -> np.ndarray:
        """[K, D]: each step less what the task's steps and passages share."""
        return unit((self.steps - (self.centre + self.steps.mean(axis=0)) / 2) @ self.whiten)


def survey(library: Library, steps: np.ndarray, scale: Scale, videos: Sequence[Speech]) -> Topic:
    in_passages, in_videos, spoken = Counter[str](), Counter[str](), 0
    for video in videos:
        said = [set(said) for said, text in zip(video.said, video.wording) if text]
        in_passages.update(word for passage in said for word in passage)
        in_videos.update(set().union(*said))
        spoken += len(said)
    commonest = sorted(in_videos, key=lambda word: (-in_videos[word], word))[:_MOST_WORDS]
    words = tuple(word for word in commonest if in_videos[word] > 1)
    # The rarest word counts as one in a hundred passages, however many passages there are.
    rarity = -np.log(np.array([in_passages[word] for word in words]) / (spoken + 1) + 0.01).clip(max=-0.1)
    centre = np.sum([video.vectors.sum(axis=0, dtype=float) for video in videos], axis=0) / spoken
    moments = reduce(add, (part.T @ part for part in (video.vectors.astype(float) for video in videos))) / spoken
    variances, axes = np.linalg.eigh(moments - np.outer(centre, centre))
    shrinkage = _SHRINKAGE * np.abs(variances).mean() * (1 + len(centre) / spoken) + 1e-9
    whiten = (axes / np.sqrt(np.abs(variances) + shrinkage)) @ axes.T
    return Topic(library, steps, scale, centre.astype(np.float32), whiten.astype(np.float32), words, rarity)
