"""Running networks: on a CPU with ONNX Runtime, which spares importing torch; on a GPU with Sentence Transformers."""

import subprocess
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from importlib.metadata import version
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from more_itertools import chunked, flatten
from tokenizers import Tokenizer

from scriptgraph.arrays import unit
from scriptgraph.compute import in_shares, working_device
from scriptgraph.errors import ScriptgraphError
from scriptgraph.params import EncoderParams
from scriptgraph.storage.cache import Cache, digest
from scriptgraph.storage.hub import converted, fetch
from scriptgraph.storage.versions import result_key

T = TypeVar("T")
_BATCH = 64
_ROWS_A_WRITE = 1_000


def cached_rows(
    keys: Mapping[T, str], run: Callable[[list[Sequence[T]]], Iterable[np.ndarray]], share_size: int, cache: Cache
) -> dict[T, bytes]:
    """A network's row of numbers for each item, which is computed only if the cache lacks it.

    Args:
        keys: Each item's key in the cache.
        run: Takes shares of the items, and gives an array of rows for each share.
        share_size: The most items that one worker gets at a time.
        cache: Where the rows are kept, as they come.
    """

    def compute(missing: list[T]) -> Iterable[bytes]:
        return map(np.ndarray.tobytes, flatten(run(in_shares(missing, share_size))))

    return dict(zip(keys, cache.map(list(keys.values()), keys, compute, _ROWS_A_WRITE)))


def exported(exporter: str, name: str, revision: str, *sources: Path, remedy: str) -> Path:
    """The folder that the module `exporter` makes of the sources."""

    def export(folder: Path) -> None:
        command = [sys.executable, "-m", exporter, *map(str, sources), str(folder)]
        if (done := subprocess.run(command, capture_output=True, text=True, check=False)).returncode:
            cause = (done.stderr.strip() or "it was stopped").splitlines()[-1]
            raise ScriptgraphError(f"{name} could not be loaded ({cause}). {remedy}")

    return converted(name, f"onnx-{result_key('embedding', exporter, version('onnxruntime'))[:8]}-{revision}", export)


def open_session(folder: Path, int8: bool) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # a share of the texts to each core is faster than all cores on one
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL  # the export has done it
    options.enable_mem_pattern = False  # a plan for each length of text spreads the work over more memory
    return onnxruntime.InferenceSession(folder / ("int8.onnx" if int8 else "exact.onnx"), options)


def _run_by_length(session: Any, rows: Sequence[list[int]]) -> np.ndarray:
    """A batch holds rows of one length, so that nothing is padded."""
    order = sorted(range(len(rows)), key=lambda row: len(rows[row]))
    results = []
    for _, alike in groupby((rows[row] for row in order), len):
        for ids in map(np.array, chunked(alike, _BATCH)):
            results.append(session.run(None, {"input_ids": ids, "attention_mask": np.ones_like(ids)})[0])
    return np.concatenate(results)[np.argsort(order)]


_loading = threading.Lock()
_running = threading.Lock()
Backend = Callable[[Sequence[str]], np.ndarray]


def _onnx(params: EncoderParams) -> Backend | None:
    snapshot = fetch(params.model, params.revision)
    exporter = "scriptgraph.networks.onnx_export"
    remedy = "Name a Sentence Transformers model in params.yaml."
    folder = exported(exporter, params.model, snapshot.revision, snapshot.folder, remedy=remedy)
    if not (folder / "exact.onnx").exists():
        return None
    prefix = (folder / "prompt.txt").read_text(encoding="utf-8") if params.prefix is None else params.prefix
    session = open_session(folder, params.int8)
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))

    def run(texts: Sequence[str]) -> np.ndarray:
        tokens = [tokenizer.encode(prefix + text).ids for text in texts]
        # A batch of one is pooled with other rounding. With a twin, a text's vector is the same in any company.
        lengths = Counter(map(len, tokens))
        twins = [] if params.int8 else [ids for ids in tokens if lengths[len(ids)] == 1]
        return _run_by_length(session, tokens + twins)[: len(texts)]

    return run


def _torch(params: EncoderParams, device: str) -> Backend:
    from scriptgraph.networks.onnx_export import load

    model: Any = load(fetch(params.model, params.revision).folder, device)

    def run(texts: Sequence[str]) -> np.ndarray:
        with _running:
            return np.asarray(model.encode(list(texts), prompt=params.prefix, batch_size=256, show_progress_bar=False))

    return run


def describe() -> str:
    """What makes this process's vectors, apart from the model: the device and the library that runs it."""
    device = working_device()
    libraries = ("onnxruntime" if device == "cpu" else "torch", "sentence-transformers")
    return digest(device, [version(library) for library in libraries])


@cache
def _backend(params: EncoderParams, device: str) -> Backend:
    return (_onnx(params) if device == "cpu" else None) or _torch(params, device)


def embed(params: EncoderParams, texts: Sequence[str]) -> np.ndarray:
    """Unit vectors in half precision, which is how they are cached."""
    with _loading:
        backend = _backend(params, working_device())
    return unit(backend(texts)).astype(np.float16)
