"""A task's steps, and what its videos sound like on the whole, wherever the steps may be in them.

Shapes are for K steps, and vectors of D numbers.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scriptgraph.arrays import unit, whitening
from scriptgraph.reader.passages import Speech
from scriptgraph.records import Library
from scriptgraph.text.vectors.scale import Scale

_MOST_WORDS = 5_000  # that a task learns from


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
    return Topic(library, steps, scale, *whitening([video.vectors for video in videos], spoken), words, rarity)
