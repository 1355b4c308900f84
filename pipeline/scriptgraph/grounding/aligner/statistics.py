"""What videos show of a task, as sums over the videos. Taking a video's own sums away leaves what the others show."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from scriptgraph.arrays import standard, unit
from scriptgraph.grounding.aligner.emissions import Emissions
from scriptgraph.networks.heads import Features

GAPS = np.array([-np.inf, -120, -60, -30, -15, -6, -0.01, 0.01, 6, 15, 30, 60, 120, np.inf])  # bin edges, in seconds
SAME = len(GAPS) // 2 - 1  # the bin of two steps in one passage
_HALF_RELIABLE_VIDEOS = 8


@dataclass(frozen=True, slots=True)
class Statistics:
    """For K steps and G bins of gaps. Each video counts towards a step by the chance that it does the step."""

    videos: np.ndarray  # []
    done: np.ndarray  # [K]
    said: np.ndarray  # [K]: the reader's best chance
    meanings: np.ndarray  # [D, K]: of the passages at the step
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
        return float(self.videos / (self.videos + _HALF_RELIABLE_VIDEOS))

    @property
    def share_said(self) -> np.ndarray:
        """[K]"""
        return self.said / max(float(self.videos), 1)

    @property
    def before(self) -> np.ndarray:
        """[K, K]: the row's step came first."""
        return self.gaps[:, SAME + 1 :].sum(axis=1)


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
        gaps=np.tensordot(responsibilities.T, by_gap(emissions.time, responsibilities), 1),
        gaps_by_chance=responsibilities.T @ anywhere,
    )


def learned(emissions: Emissions, others: Statistics) -> Features:
    """[N, K] each: how like each passage, and the speech just before it, is to what other videos say at each step."""
    meaning = standard(emissions.meanings @ unit(others.meanings.T).T)
    return {
        "others_meaning": others.reliability * meaning,
        "others_just_said": others.reliability * standard(emissions.just_said @ meaning),
    }
