"""Learning a task from its videos, by EM in which each video is aligned with what the *others* show.

A video that learned from itself would confirm its own first guess, and most surely when videos are few.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from functools import reduce
from operator import add
from pathlib import Path

import numpy as np
from pydantic import BaseModel
from safetensors import SafetensorError
from safetensors.numpy import load, save
from scipy.special import softmax

from scriptgraph.errors import ScriptgraphError
from scriptgraph.grounding.aligner.emissions import Background, Emissions
from scriptgraph.grounding.aligner.order import weigh_list
from scriptgraph.grounding.aligner.posterior import Posterior, infer
from scriptgraph.grounding.aligner.statistics import Statistics, statistics_of
from scriptgraph.inputs.files import stored
from scriptgraph.networks.encoder import Scale
from scriptgraph.networks.heads import Weights
from scriptgraph.paths import listed_order
from scriptgraph.records import Library
from scriptgraph.storage.versions import FORMATS

_KIND = "record of what a task has learned"
_ORDER_PRIOR_KEY = "lean"  # as stored files have it
_BACKGROUND_ARRAYS = ("steps", "centre", "whiten")


class _Described(BaseModel):
    format: int = FORMATS[_KIND]
    library: Library
    scale: Scale


@dataclass(frozen=True, slots=True)
class TaskModel:
    """What a task has learned from its videos. With it, one more video is aligned alone."""

    background: Background
    statistics: Statistics
    order_prior: np.ndarray  # [K, K]: the list's order, as far as the videos bear it out

    def to_bytes(self) -> bytes:
        background = self.background
        described = _Described(library=background.library, scale=background.scale)
        arrays = {name: getattr(self.background, name) for name in _BACKGROUND_ARRAYS}
        arrays |= {part.name: getattr(self.statistics, part.name) for part in fields(Statistics)}
        arrays[_ORDER_PRIOR_KEY] = self.order_prior
        arrays["described"] = np.frombuffer(described.model_dump_json().encode(), np.uint8)
        return save({name: np.array(array, order="C") for name, array in arrays.items()})

    @classmethod
    def from_bytes(cls, data: bytes, where: Path) -> "TaskModel":
        try:
            arrays = load(data)
        except SafetensorError:
            raise ScriptgraphError(f"{where} is damaged. Restore it with `dvc checkout` or `dvc repro`.") from None
        described = stored(_Described, _KIND, json.loads(arrays["described"].tobytes()), where)
        if described.format == 1:  # no reader had read its videos, so the steps that they do stand in
            arrays["said"] = arrays["done"]
        fitted = {name: arrays[name] for name in _BACKGROUND_ARRAYS}
        background = Background(described.library, scale=described.scale, **fitted)
        return cls(
            background, Statistics(*(arrays[part.name] for part in fields(Statistics))), arrays[_ORDER_PRIOR_KEY]
        )


_ROUNDS = 2  # without the list, and again with it


class Aligner:
    def __init__(self, background: Background, videos: Sequence[Emissions], weights: Weights) -> None:
        self.background = background
        self.videos = videos
        self.weights = weights
        self.order_prior = np.zeros((len(background.steps),) * 2)
        self._m_step([softmax(video.by_words, axis=0) for video in videos])

    def e_step(self) -> Iterator[tuple[Emissions, Posterior, Statistics]]:
        """For each video, the posterior given T less its own statistics."""
        for video, own in zip(self.videos, self._responsibilities):
            others = self.statistics - statistics_of(video, own)
            yield video, infer(video, others, self.order_prior, self.weights), others

    def _m_step(self, responsibilities: list[np.ndarray]) -> None:
        """T = the sum over the videos of their statistics under r(n, k)."""
        self._responsibilities = responsibilities
        self.statistics: Statistics = reduce(add, map(statistics_of, self.videos, responsibilities))

    def _rounds(self) -> None:
        for _ in range(_ROUNDS if len(self.videos) > 1 else 0):
            self._m_step([posterior.responsibilities for _, posterior, _ in self.e_step()])

    def fit(self) -> TaskModel:
        """The list is judged by videos that were aligned without it. Otherwise they would confirm any list."""
        self._rounds()
        listed = listed_order(self.background.library.methods, len(self.background.steps))
        self.order_prior = weigh_list(listed, self.statistics.before * (len(self.videos) > 1))
        self._rounds()
        return TaskModel(self.background, self.statistics, self.order_prior)
