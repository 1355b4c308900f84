"""Embeddings by way of the cache. Only this process touches the cache; workers only compute."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from functools import partial

import numpy as np

from scriptgraph.files.cache import Cache
from scriptgraph.files.digests import digest
from scriptgraph.files.hub import fetch
from scriptgraph.params import EncoderParams
from scriptgraph.progress import progress
from scriptgraph.text.vectors.backends import describe, embed

Embed = Callable[[Sequence[str]], np.ndarray]  # texts in, unit vectors [texts, D] out
_TEXTS_A_SHARD = 512


class Encoder:
    def __init__(self, params: EncoderParams, cache: Cache | None = None, executor: Executor | None = None) -> None:
        self.revision = fetch(params.model, params.revision).revision
        self.identity = digest(
            self.revision, params.prefix, executor.submit(describe).result() if executor else describe()
        )
        self.embedded = 0  # texts that were not in the cache
        self._params, self._cache = params, cache
        self._map = executor.map if executor else map

    def _known(self, keys: Sequence[str]) -> dict[str, bytes]:
        return self._cache.get(keys) if self._cache else {}

    def _fill(self, known: dict[str, bytes], shards: Sequence[tuple[list[str], Sequence[str]]], int8: bool) -> None:
        """Embed each shard's texts and share the vectors out among its keys, storing them as they come."""
        work = partial(embed, self._params.model_copy(update={"revision": self.revision, "int8": int8}))
        results = self._map(work, [texts for _, texts in shards]) if shards else ()
        for (keys, texts), vectors in progress(zip(shards, results), "embedding", len(shards)):
            entries = {key: part.tobytes() for key, part in zip(keys, np.split(vectors, len(keys)))}
            if self._cache:
                self._cache.put(entries)
            known.update(entries)
            self.embedded += len(texts)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """Full-precision vectors of separate texts."""
        if not texts:
            return np.zeros((0, 0), dtype=np.float32)
        keys = [digest(self.identity, text) for text in texts]
        known = self._known(keys)
        missing = sorted(
            {key: text for key, text in zip(keys, texts) if key not in known}.items(), key=lambda item: len(item[1])
        )
        shards = [missing[first : first + _TEXTS_A_SHARD] for first in range(0, len(missing), _TEXTS_A_SHARD)]
        self._fill(known, [([key for key, _ in shard], [text for _, text in shard]) for shard in shards], int8=False)
        return _vectors(b"".join(known[key] for key in keys), len(texts)).astype(np.float32)

    def videos(self, videos: Sequence[Sequence[str]]) -> list[np.ndarray]:
        """Vectors of each video's texts, in half precision.

        An 8-bit result depends on the other texts in its batch. Embedding and caching a video as a whole
        keeps its vectors the same whatever other videos there are.
        """
        keys = [digest(self.identity, self._params.int8, texts) for texts in videos]
        known = self._known(keys)
        missing = {key: texts for key, texts in zip(keys, videos) if key not in known}
        self._fill(known, [([key], texts) for key, texts in missing.items()], self._params.int8)
        return [_vectors(known[key], len(texts)) for key, texts in zip(keys, videos)]


def _vectors(data: bytes, count: int) -> np.ndarray:
    return np.frombuffer(data, dtype=np.float16).reshape(count, -1)
