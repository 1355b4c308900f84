"""Embeddings by way of the cache, and their likeness. Only this process touches the cache; workers only compute."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from scriptgraph.networks.backends import cached_rows, describe, embed
from scriptgraph.params import EncoderParams
from scriptgraph.progress import progress
from scriptgraph.storage.cache import Cache, digest
from scriptgraph.storage.hub import fetch
from scriptgraph.storage.versions import result_key
from scriptgraph.text.words import ENGLISH

Embed = Callable[[Sequence[str]], np.ndarray]  # texts in, unit vectors [texts, D] out
_TEXTS_A_SHARD = 512
# near the default encoder's own, so that likeness can be read as its cosine
UNRELATED = 0.14
RELATED = 0.74


@dataclass(frozen=True, slots=True)
class Scale:
    """Unrelated texts have a cosine of 0.05 with one encoder and 0.75 with another, so each is measured on the same
    synthetic pairs of a step and a way to say it:

        likeness = UNRELATED + (cosine - unrelated) / (related - unrelated) * (RELATED - UNRELATED)
    """

    unrelated: float
    related: float

    def likeness(self, cosines: np.ndarray) -> np.ndarray:
        return UNRELATED + (cosines - self.unrelated) / max(self.related - self.unrelated, 1e-6) * (RELATED - UNRELATED)


class Encoder:
    def __init__(self, params: EncoderParams, cache: Cache | None = None, executor: Executor | None = None) -> None:
        self.revision = fetch(params.model, params.revision).revision
        backend = executor.submit(describe).result() if executor else describe()
        self.identity = result_key("embedding", self.revision, params.prefix, backend)
        self._params = params
        self._cache = cache or Cache()
        self._map = executor.map if executor else map

    def _embed(self, shards: Sequence[Sequence[str]], int8: bool) -> Iterable[np.ndarray]:
        work = partial(embed, self._params.model_copy(update={"revision": self.revision, "int8": int8}))
        return progress(self._map(work, shards), "embedding", len(shards))

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """Full-precision vectors of separate texts."""
        keys = {text: digest(self.identity, text) for text in sorted(texts, key=len)}
        rows = cached_rows(keys, partial(self._embed, int8=False), _TEXTS_A_SHARD, self._cache)
        return _vectors(b"".join(rows[text] for text in texts), len(texts)).astype(np.float32)

    @cached_property
    def scale(self) -> Scale:
        steps, sayings = map(self, zip(*ENGLISH["paraphrases"]))
        cosines = steps @ sayings.T
        paired = np.eye(len(steps), dtype=bool)
        return Scale(float(cosines[~paired].mean()), float(cosines[paired].mean()))

    def videos(self, videos: Sequence[Sequence[str]]) -> list[np.ndarray]:
        """Vectors of each video's texts, in half precision.

        An 8-bit result depends on the other texts in its batch. No batch holds two videos, and a video is cached
        as a whole, so its vectors are the same whatever other videos there are.
        """
        keys = [digest(self.identity, self._params.int8, texts) for texts in videos]
        found = self._cache.map(keys, videos, lambda new: map(np.ndarray.tobytes, self._embed(new, self._params.int8)))
        return [_vectors(data, len(texts)) for data, texts in zip(found, videos)]


def _vectors(data: bytes, count: int) -> np.ndarray:
    return np.frombuffer(data, dtype=np.float16).reshape(count, -1 if count else 0)
