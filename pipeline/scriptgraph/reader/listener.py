"""The two networks that hear narration, ready to run."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass

from scriptgraph.compute import open_executor
from scriptgraph.files.cache import Cache
from scriptgraph.params import Params
from scriptgraph.reader.reading import Reader
from scriptgraph.text.vectors.encoder import Encoder


@dataclass(frozen=True, slots=True)
class Listener:
    encoder: Encoder
    reader: Reader
    executor: Executor
    params: Params


@contextmanager
def open_listener(params: Params, cache: Cache | None = None) -> Iterator[Listener]:
    with open_executor(params.cluster.scheduler) as executor:
        encoder, reader = Encoder(params.encoder, cache, executor), Reader(params.encoder.int8, cache, executor)
        yield Listener(encoder, reader, executor, params)
