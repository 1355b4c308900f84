"""Running the encoder: ONNX Runtime on a CPU, Sentence Transformers on a GPU."""

import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from functools import cache
from importlib.metadata import version
from itertools import groupby
from typing import Any

import numpy as np
from filelock import FileLock
from platformdirs import user_cache_path

from scriptgraph.core.code import digest_code
from scriptgraph.core.config import EncoderParams
from scriptgraph.core.errors import ScriptgraphError
from scriptgraph.core.files import PACKAGE, digest, digest_files, replacing
from scriptgraph.core.hub import best_device, fetch
from scriptgraph.core.progress import log

_BATCH = 16
_loading, _running = threading.Lock(), threading.Lock()
Backend = Callable[[Sequence[str]], np.ndarray]


def _onnx(params: EncoderParams) -> Backend | None:
    import onnxruntime
    from tokenizers import Tokenizer

    snapshot = fetch(params.model, params.revision)
    exporter = digest_files(PACKAGE / "embedding/export.py")[:8]
    folder = user_cache_path("scriptgraph", ensure_exists=True) / f"onnx-{exporter}-{snapshot.revision}"
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            log.info("Converting %s for this CPU, once", params.model)
            with replacing(folder) as partial:
                # In a process of its own, so that this one never holds torch.
                command = [sys.executable, "-m", "scriptgraph.embedding.export", snapshot.folder, partial]
                if (done := subprocess.run(command, capture_output=True, text=True, check=False)).returncode:  # type: ignore[arg-type]
                    cause = (done.stderr.strip() or "it was stopped").splitlines()[-1]
                    raise ScriptgraphError(
                        f"{params.model} could not be loaded as an encoder ({cause}). Check params.yaml."
                    )
    if not (folder / "exact.onnx").exists():
        return None
    prefix = (folder / "prompt.txt").read_text(encoding="utf-8") if params.prefix is None else params.prefix
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # a video to each core is faster than all cores on one
    session = onnxruntime.InferenceSession(folder / ("int8.onnx" if params.int8 else "exact.onnx"), options)
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))

    def run(texts: Sequence[str]) -> np.ndarray:
        tokens = [tokenizer.encode(prefix + text).ids for text in texts]
        order = sorted(range(len(texts)), key=lambda text: len(tokens[text]))
        vectors = []
        for _, alike in groupby(order, lambda text: len(tokens[text])):  # one length to a batch: no padding
            ids = np.array([tokens[text] for text in alike], dtype=np.int64)
            for batch in np.array_split(ids, -(-len(ids) // _BATCH)):
                vectors.append(session.run(None, {"input_ids": batch, "attention_mask": np.ones_like(batch)})[0])
        return np.concatenate(vectors)[np.argsort(order)]

    return run


def _torch(params: EncoderParams, device: str) -> Backend:
    from scriptgraph.embedding.export import load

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


def light_encoder(params: EncoderParams) -> Backend:
    """For a few short texts at a time: on the CPU, whatever else there is, since that loads in a moment."""
    exact = params.model_copy(update={"int8": False})
    backend = _onnx(exact) or _torch(exact, "cpu")
    return lambda texts: _unit(backend(texts))


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12)


def embed(params: EncoderParams, texts: Sequence[str]) -> np.ndarray:
    """Unit vectors in half precision, which is how they are cached."""
    with _loading:
        backend = _backend(params)
    return _unit(backend(texts)).astype(np.float16)
