"""Running a network with ONNX Runtime, in a process that never imports torch."""

import subprocess
import sys
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from scriptgraph.errors import ScriptgraphError
from scriptgraph.files.digests import digest_code
from scriptgraph.files.hub import converted

_BATCH = 16


def exported(exporter: str, name: str, revision: str, *sources: Path, remedy: str) -> Path:
    """The folder that the module `exporter` makes of the sources."""

    def export(folder: Path) -> None:
        command = [sys.executable, "-m", exporter, *map(str, sources), str(folder)]
        if (done := subprocess.run(command, capture_output=True, text=True, check=False)).returncode:
            cause = (done.stderr.strip() or "it was stopped").splitlines()[-1]
            raise ScriptgraphError(f"{name} could not be loaded ({cause}). {remedy}")

    return converted(name, f"onnx-{digest_code(exporter)[:8]}-{revision}", export)


def open_session(folder: Path, int8: bool) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # a video to each core is faster than all cores on one
    return onnxruntime.InferenceSession(folder / ("int8.onnx" if int8 else "exact.onnx"), options)


def run_by_length(session: Any, rows: Sequence[Sequence[list[int]]]) -> np.ndarray:
    """Each row has a list of numbers, one for a token, for each of the network's inputs."""
    names = [given.name for given in session.get_inputs()]
    order = sorted(range(len(rows)), key=lambda row: len(rows[row][0]))
    results = []
    for _, alike in groupby(order, lambda row: len(rows[row][0])):  # one length to a batch: no padding
        inputs = np.array([rows[row] for row in alike], dtype=np.int64)  # [rows, inputs, tokens]
        for batch in np.array_split(inputs, -(-len(inputs) // _BATCH)):
            results.append(session.run(None, dict(zip(names, batch.swapaxes(0, 1))))[0])
    return np.concatenate(results)[np.argsort(order)]
