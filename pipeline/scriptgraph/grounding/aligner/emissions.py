"""What one video's words say of each step, before anything is learned about the steps from other videos.

Shapes are for N passages, K steps, and vectors of D numbers.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import logit, softmax

from scriptgraph.arrays import blur, standard, unit, whitening, with_neighbours
from scriptgraph.networks.encoder import Scale
from scriptgraph.networks.heads import Features, Weights, linear
from scriptgraph.reader.passages import Speech
from scriptgraph.reader.shortlist import Reading
from scriptgraph.records import Library


@dataclass(frozen=True)
class Background:
    """A task's steps, and what its videos sound like on the whole, wherever the steps may be in them."""

    library: Library
    steps: np.ndarray  # [K, D]
    scale: Scale
    centre: np.ndarray  # [D], the mean passage
    whiten: np.ndarray  # [D, D]: shrinks the directions along which the task's passages vary most

    @cached_property
    def meanings(self) -> np.ndarray:
        """[K, D]: each step less what the task's steps and passages share."""
        return unit((self.steps - (self.centre + self.steps.mean(axis=0)) / 2) @ self.whiten)


def fit_background(library: Library, steps: np.ndarray, scale: Scale, videos: Sequence[Speech]) -> Background:
    spoken = sum(video.spoken.sum() for video in videos)
    return Background(library, steps, scale, *whitening([video.vectors for video in videos], spoken))


_MIN_CHANCE = 0.01  # a chance under this says no more than an unread passage does


def excess_log_odds(chances: np.ndarray) -> np.ndarray:
    """The log odds above those of an unread passage."""
    return logit(chances.clip(_MIN_CHANCE, 1 - _MIN_CHANCE)) - logit(_MIN_CHANCE)


class Emissions:
    """One video against its task's background: words(n, k) = w · f(n, k), where `stated` gives f."""

    def __init__(self, reading: Reading, background: Background, weights: Weights) -> None:
        speech = reading.speech
        self.reading = reading
        self.speech = speech
        self.background = background
        self.time = speech.time
        self.just_said = blur(self.time, 4, 4)
        # [N, D]: each passage less what all of the task's passages share
        centred = speech.vectors.astype(np.float32) - background.centre
        self.meanings = unit(centred @ background.whiten) * speech.spoken
        self.by_words = linear(weights.words, self.stated())  # [N, K], log odds
        self.skimmed_at_best = (softmax(self.by_words, axis=0) * reading.skimmed).sum(axis=0)  # [K]

    @property
    def said(self) -> np.ndarray:
        """[K]: the reader's best chance for each step."""
        return self.reading.verdicts.says.max(axis=0)

    def stated(self) -> Features:
        """[N, K] or [N, 1] each: what each passage, and the speech around it, says of each step."""
        says = self.reading.verdicts.says
        skimmed = self.reading.skimmed
        said_around = blur(self.time, 10)
        position = (np.arange(len(says))[:, None] + 0.5) / len(says)
        meaning = self.meanings @ self.background.meanings.T
        strong = np.maximum(standard(meaning) + standard(skimmed), 0)
        return {
            "says": excess_log_odds(says),
            "says_with_neighbours": excess_log_odds(with_neighbours(says)),
            "says_just_before": self.just_said @ says,
            "says_around": said_around @ says,
            "says_of_any_step": says.max(axis=1, keepdims=True),
            "skimmed": skimmed,
            "just_said": np.log1p(self.just_said @ strong),
            "said_around": np.log1p(said_around @ strong),
            "all_steps_said_around": np.log1p(said_around @ strong.mean(axis=1, keepdims=True)),
            "silence": 1.0 - self.speech.spoken,
            "opening": np.exp(-position / 0.1),
            "close": np.exp((position - 1) / 0.05),
            "position": position,
        }
