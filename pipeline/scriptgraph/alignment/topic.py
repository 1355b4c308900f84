"""A task's steps, and what its videos sound like on the whole, wherever the steps may be in them.

Shapes are for K steps, W words that the steps hold, and vectors of D numbers.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import pairwise
from operator import add

import numpy as np

from scriptgraph.alignment.arrays import bag, unit
from scriptgraph.alignment.passages import Speech
from scriptgraph.alignment.scale import Scale
from scriptgraph.core.records import Library
from scriptgraph.core.wording import stem_list, stems

_MOST_WORDS = 5_000  # that a task learns from
_SHRINKAGE = 3  # of the covariance, in units of its mean eigenvalue


@dataclass(frozen=True)
class Topic:
    library: Library
    steps: np.ndarray  # [K, D]
    scale: Scale
    centre: np.ndarray  # [D], the mean passage
    whiten: np.ndarray  # [D, D]: shrinks the directions along which the task's passages vary most
    words: tuple[str, ...]  # the W words of the steps, then the commonest others
    rarity: np.ndarray  # of each word: log(passages / passages that hold it)
    spread: np.ndarray  # of each word: the share of the videos that hold it

    @cached_property
    def columns(self) -> dict[str, int]:
        return {word: column for column, word in enumerate(self.words)}

    @cached_property
    def meanings(self) -> np.ndarray:
        """[K, D]: each step less what the task's steps and passages share."""
        return unit((self.steps - (self.centre + self.steps.mean(axis=0)) / 2) @ self.whiten)

    @cached_property
    def named(self) -> np.ndarray:
        """[K, W]: 1 where a step holds a word."""
        named = bag(_worded(self.library), self.columns)
        return named[:, : len(_step_words(self.library))].toarray()

    @cached_property
    def telling(self) -> np.ndarray:
        """[K, W]: each word's share of its step. Rare words count most, and words that other steps hold count less."""
        weights = self.named * self.rarity[: self.named.shape[1]] / np.sqrt(np.maximum(self.named.sum(axis=0), 1))
        return weights / (weights.sum(axis=1, keepdims=True) + 1e-9)

    @cached_property
    def beyond_the_name(self) -> np.ndarray:
        """[W]: 0 for the words of the task's name, which every video says, and 1 for the rest."""
        return 1 - bag([stems(self.library.task)], self.columns).toarray()[0, : self.named.shape[1]]

    @cached_property
    def own(self) -> np.ndarray:
        """[K, W]: 1 for a step's words that neither another step nor the task's name holds."""
        return self.named * (self.named.sum(axis=0) == 1) * self.beyond_the_name

    @cached_property
    def verbs(self) -> np.ndarray:
        """[K, W]: 1 for a step's first word."""
        firsts = bag([stem_list(text)[:1] for text in self.library.texts], self.columns)
        return firsts[:, : self.named.shape[1]].toarray()

    @cached_property
    def any_verbs(self) -> tuple[dict[str, int], np.ndarray]:
        """The first words of all the steps' wordings, and [K, verbs], which step has which."""
        wordings = ((step.text, step.detail, *step.wordings) for step in self.library.steps)
        return _tabled([{verb for text in own for verb in stem_list(text)[:1]} for own in wordings])

    @cached_property
    def phrases(self) -> tuple[dict[str, int], np.ndarray]:
        """The pairs of neighbouring words in the steps, and [K, pairs], which step holds which."""
        return _tabled([word_pairs(stem_list(text)) for text in self.library.texts])


def _tabled(steps: Sequence[set[str]]) -> tuple[dict[str, int], np.ndarray]:
    columns = {word: column for column, word in enumerate(sorted(set().union(*steps)))}
    return columns, bag(steps, columns).toarray()


def word_pairs(said: Sequence[str]) -> set[str]:
    return {f"{first} {second}" for first, second in pairwise(said)}


def _worded(library: Library) -> list[set[str]]:
    return [stems(" ".join((step.text, *step.wordings))) for step in library.steps]


def _step_words(library: Library) -> list[str]:
    return sorted(set().union(*_worded(library)))


def survey(library: Library, steps: np.ndarray, scale: Scale, videos: Sequence[Speech]) -> Topic:
    in_passages, in_videos, spoken = Counter[str](), Counter[str](), 0
    for video in videos:
        said = [set(said) for said, text in zip(video.said, video.wording) if text]
        in_passages.update(word for passage in said for word in passage)
        in_videos.update(set().union(*said))
        spoken += len(said)
    others = sorted(in_videos.keys() - set(named := _step_words(library)), key=lambda word: (-in_videos[word], word))
    words = (*named, *(word for word in others[:_MOST_WORDS] if in_videos[word] > 1))
    # A word that nobody says counts as one in a hundred passages, however many passages there are.
    rarity = -np.log(np.array([in_passages[word] for word in words]) / (spoken + 1) + 0.01).clip(max=-0.1)
    centre = np.sum([video.vectors.sum(axis=0, dtype=float) for video in videos], axis=0) / spoken
    moments = reduce(add, (part.T @ part for part in (video.vectors.astype(float) for video in videos))) / spoken
    variances, axes = np.linalg.eigh(moments - np.outer(centre, centre))
    shrinkage = _SHRINKAGE * np.abs(variances).mean() * (1 + len(centre) / spoken) + 1e-9
    whiten = (axes / np.sqrt(np.abs(variances) + shrinkage)) @ axes.T
    spread = np.array([in_videos[word] for word in words]) / len(videos)
    return Topic(library, steps, scale, centre.astype(np.float32), whiten.astype(np.float32), words, rarity, spread)
