"""What a task has learned from its videos. With it, one more video is aligned alone."""

import json
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
from pydantic import BaseModel
from safetensors import SafetensorError
from safetensors.numpy import load, save

from scriptgraph.errors import ScriptgraphError
from scriptgraph.files.versions import VERSIONS
from scriptgraph.grounding.aligner.emissions import Background
from scriptgraph.grounding.aligner.statistics import Statistics
from scriptgraph.records import Library
from scriptgraph.sources.json_files import stored
from scriptgraph.text.vectors.scale import Scale

_KIND = "record of what a task has learned"
_BACKGROUND_ARRAYS = ("steps", "centre", "whiten", "rarity")


class _Described(BaseModel):
    format: int = VERSIONS[_KIND]
    library: Library
    scale: Scale
    words: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class TaskModel:
    background: Background
    statistics: Statistics
    order_prior: np.ndarray  # [K, K]: the list's order, as far as the videos bear it out

    def to_bytes(self) -> bytes:
        described = _Described(
            library=self.background.library, scale=self.background.scale, words=self.background.words
        )
        arrays = {name: getattr(self.background, name) for name in _BACKGROUND_ARRAYS}
        arrays |= {part.name: getattr(self.statistics, part.name) for part in fields(Statistics)}
        arrays |= {"lean": self.order_prior, "described": np.frombuffer(described.model_dump_json().encode(), np.uint8)}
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
        background = Background(described.library, scale=described.scale, words=described.words, **fitted)
        return cls(background, Statistics(*(arrays[part.name] for part in fields(Statistics))), arrays["lean"])
