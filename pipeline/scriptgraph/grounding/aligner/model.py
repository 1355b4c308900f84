"""What a task has learned from its videos. With it, one more video is aligned alone."""

import json
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
from pydantic import BaseModel
from safetensors import SafetensorError
from safetensors.numpy import load, save

from scriptgraph.errors import ScriptgraphError
from scriptgraph.files.versions import VERSIONS, check_format
from scriptgraph.grounding.aligner.statistics import Tally
from scriptgraph.grounding.aligner.topic import Topic
from scriptgraph.records import Library
from scriptgraph.text.vectors.scale import Scale

_KIND = "record of what a task has learned"
_TOPIC_ARRAYS = ("steps", "centre", "whiten", "rarity")


class _Described(BaseModel):
    format: int = VERSIONS[_KIND]
    library: Library
    scale: Scale
    words: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Knowledge:
    topic: Topic
    tally: Tally
    lean: np.ndarray  # [K, K]: the list's order, as far as the videos bear it out

    def to_bytes(self) -> bytes:
        described = _Described(library=self.topic.library, scale=self.topic.scale, words=self.topic.words)
        arrays = {name: getattr(self.topic, name) for name in _TOPIC_ARRAYS}
        arrays |= {part.name: getattr(self.tally, part.name) for part in fields(Tally)}
        arrays |= {"lean": self.lean, "described": np.frombuffer(described.model_dump_json().encode(), np.uint8)}
        return save({name: np.array(array, order="C") for name, array in arrays.items()})

    @classmethod
    def from_bytes(cls, data: bytes, where: Path) -> "Knowledge":
        try:
            arrays = load(data)
        except SafetensorError:
            raise ScriptgraphError(f"{where} is damaged. Restore it with `dvc checkout` or `dvc repro`.") from None
        check_format(json.loads(arrays["described"].tobytes()), where, _KIND)
        described = _Described.model_validate_json(arrays["described"].tobytes())
        if described.format == 1:  # no reader had read its videos, so the steps that they do stand in
            arrays["said"] = arrays["done"]
        topic = Topic(
            described.library,
            scale=described.scale,
            words=described.words,
            **{name: arrays[name] for name in _TOPIC_ARRAYS},
        )
        return cls(topic, Tally(*(arrays[part.name] for part in fields(Tally))), arrays["lean"])
