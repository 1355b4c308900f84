"""What videos show of a task, as sums over the videos. Taking a video's own sums away leaves what the others show."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from scriptgraph.arrays import standard, unit
from scriptgraph.grounding.aligner.emissions import Emissions
from scriptgraph.networks.heads import Features

GAPS = np.array([-np.inf, -120, -60, -30, -15, -6, -0.01, 0.01, 6, 15, 30, 60, 120, np.inf])  # bin edges, in seconds
SAME = len(GAPS) // 2 - 1  # the bin of two steps in one passage
_TENTHS = (np.arange(10) + 0.5) / 10
_HALF_SURE = 8  # videos


@dataclass(frozen=True, slots=True)
class Statistics:
    """For K steps and G bins of gaps. Each video counts towards a step by the chance that it does the step."""

    videos: np.ndarray  # []
    done: np.ndarray  # [K]
    said: np.ndarray  # [K]: the reader's best chance
    meanings: np.ndarray  # [D, K]: of the passages at the step
    words: np.ndarray  # [all words, K]
    places: np.ndarray  # [10, K]: in each tenth of a video
    gaps: np.ndarray  # [K, G, K]: the last index's step came so much later than the first's
    gaps_by_chance: np.ndarray  # [K, G]: the same for a passage drawn at random

    def __add__(self, other: Self) -> "Statistics":
        return Statistics(*(getattr(self, part.name) + getattr(other, part.name) for part in fields(self)))

    def __sub__(self, other: Self) -> "Statistics":
        """Rounding must not leave a count below zero."""
        left = {part.name: getattr(self, part.name) - getattr(other, part.name) for part in fields(self)}
        return Statistics(**{name: sums if name == "meanings" else np.maximum(sums, 0) for name, sums in left.items()})

    @property
    def reliability(self) -> float:
        """V / (V + 8), for V videos."""
        return float(self.videos / (self.videos + _HALF_SURE))

    @property
    def share_said(self) -> np.ndarray:
        """[K]"""
        return self.said / max(float(self.videos), 1)

    @property
    def before(self) -> np.ndarray:
        """[K, K]: the row's step came first."""
        return self.gaps[:, SAME + 1 :].sum(axis=1)


def _tenths(emissions: Emissions) -> np.ndarray:
    weights = np.exp(-0.5 * ((emissions.position - _TENTHS) / 0.07) ** 2)
    return weights / weights.sum(axis=1, keepdims=True)


def _gap_edges(time: np.ndarray) -> np.ndarray:
    """[N, G + 1]: the first passage in each bin of gaps from each passage."""
    return np.searchsorted(time, time[:, None] + GAPS)


def by_gap(time: np.ndarray, responsibilities: np.ndarray) -> np.ndarray:
    """[N, G, K]: the chance that each step lies in each bin of gaps from each passage."""
    so_far = np.r_[np.zeros_like(responsibilities[:1]), responsibilities.cumsum(axis=0)]
    return np.diff(so_far[_gap_edges(time)], axis=1)


def statistics_of(emissions: Emissions, responsibilities: np.ndarray) -> Statistics:
    """One video's sums. `responsibilities` [N, K] is the chance that a step is done, and at that passage."""
    anywhere = np.diff(_gap_edges(emissions.time), axis=1) / len(responsibilities)  # [N, G]
    return Statistics(
        videos=np.ones(()),
        done=responsibilities.sum(axis=0),
        said=emissions.said.astype(float),
        meanings=emissions.meanings.T @ responsibilities,
        words=emissions.words.T @ responsibilities,
        places=_tenths(emissions).T @ responsibilities,
        gaps=np.tensordot(responsibilities.T, by_gap(emissions.time, responsibilities), 1),
        gaps_by_chance=responsibilities.T @ anywhere,
    )


def learned(emissions: Emissions, others: Statistics) -> Features:
    """[N, K] each: how each passage compares with what other videos say at each step, and when."""
    sure = others.reliability
    rarity = emissions.background.rarity[:, None]
    meaning = standard(emissions.meanings @ unit(others.meanings.T).T)
    # How much oftener each word is said at the step than anywhere, rare words counting most
    excess = (others.words / (others.done + 1e-9) - np.exp(-rarity)) * rarity**2
    length = np.sqrt(emissions.words @ rarity**2) + 1e-9
    wording = standard(emissions.words @ excess / length)
    places = (others.places + 2) / (others.done + 2 * len(_TENTHS))
    return {
        "others_meaning": sure * meaning,
        "others_wording": sure * wording,
        "others_just_said": sure * standard(emissions.just_said @ (meaning + wording)),
        "others_place": np.log(_tenths(emissions) @ places * len(_TENTHS)),
    }
