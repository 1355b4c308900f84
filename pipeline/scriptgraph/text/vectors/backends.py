"""Running the encoder: ONNX Runtime on a CPU, Sentence Transformers on a GPU."""

import threading
from collections.abc import Callable, Sequence
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np

from scriptgraph.arrays import unit
from scriptgraph.compute import best_device
from scriptgraph.files.digests import digest, digest_code
from scriptgraph.files.hub import fetch
from scriptgraph.params import EncoderParams
from scriptgraph.text.vectors.runtime import exported, open_session, run_by_length

_loading, _running = threading.Lock(), threading.Lock()
Backend = Callable[[Sequence[str]], np.ndarray]


def _onnx(params: EncoderParams) -> Backend | None:
    from tokenizers import Tokenizer

    snapshot = fetch(params.model, params.revision)
    exporter, remedy = "scriptgraph.text.vectors.export", "Name a Sentence Transformers model in params.yaml."
    folder = exported(exporter, params.model, snapshot.revision, snapshot.folder, remedy=remedy)
    if not (folder / "exact.onnx").exists():
        return None
    prefix = (folder / "prompt.txt").read_text(encoding="utf-8") if params.prefix is None else params.prefix
    session, tokenizer = open_session(folder, params.int8), Tokenizer.from_file(str(folder / "tokenizer.json"))

    def run(texts: Sequence[str]) -> np.ndarray:
        tokens = [tokenizer.encode(prefix + text).ids for text in texts]
        return run_by_length(session, [(ids, [1] * len(ids)) for ids in tokens])

    return run


def _torch(params: EncoderParams, device: str) -> Backend:
    from scriptgraph.text.vectors.export import load

    model: Any = load(fetch(params.model, params.revision).folder, device)

    def run(texts: Sequence[str]) -> np.ndarray:
        with _running:
            return np.asarray(model.encode(list(texts), prompt=params.prefix, batch_size=256, show_progress_bar=False))

    return run


def describe() -> str:
    """What makes this process's vectors, apart from the model: the device, the library that runs it, and our code."""
    device = best_device()
    libraries = ("onnxruntime" if device == "cpu" else "torch", "sentence-transformers")
    return digest(device, [version(library) for library in libraries], digest_code(__name__))


@cache
def _backend(params: EncoderParams) -> Backend:
    device = best_device()
    return (_onnx(params) if device == "cpu" else None) or _torch(params, device)


def embed(params: EncoderParams, texts: Sequence[str]) -> np.ndarray:
    """Unit vectors in half precision, which is how they are cached."""
    with _loading:
        backend = _backend(params)
    return unit(backend(texts)).astype(np.float16)
