"""Seconds and memory at the usual size and at ten times that, with `markov`. Arguments choose among the rows.

The paths are synthetic: a fixed order with a fifth of the steps skipped and a fifth of the neighbours swapped.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from benchmarks.common import CORPUS, measured, run, show
from scriptgraph.commands.reading import to_vtt
from scriptgraph.core.files import to_json, write_text
from scriptgraph.core.records import Cue, PathSet, Route

Cost = dict[str, float]


def _paths(steps: int, count: int) -> list[Route]:
    random, paths = Random(0), []
    for _ in range(count):
        path = [step for step in range(steps) if random.random() > 0.2]
        for at in range(len(path) - 1):
            if random.random() < 0.2:
                path[at : at + 2] = path[at + 1], path[at]
        paths.append(tuple(path))
    return paths


def fit(folder: Path, steps: int) -> Cost:
    task = PathSet("Task", tuple(f"Do part {step}" for step in range(steps)), tuple(_paths(steps, 200)))
    write_text(folder / "paths.jsonl", to_json(task))
    return measured("scriptgraph", "fit", "paths.jsonl", "--out", "model", "--model", "markov", cwd=folder)


def graph(folder: Path, steps: int) -> Cost:
    fit(folder, steps)
    return measured("scriptgraph", "graph", "model", "--out", "graphs", cwd=folder)


def _workspace(folder: Path, steps: int, videos: int) -> Path:
    rows = (
        f"Task,v{video},{at},{at + 1},do part {step}\n"
        for video, path in enumerate(_paths(steps, videos))
        for at, step in enumerate(path)
    )
    write_text(folder / "labels.csv", "task,video,start,end,label\n" + "".join(rows))
    run("scriptgraph", "init", "workspace", "--labels", "labels.csv", "--model", "markov", cwd=folder)
    return folder / "workspace"


def repro(folder: Path, steps: int) -> Cost:
    return measured("dvc", "repro", "-q", cwd=_workspace(folder, steps, 20))


def evaluate(folder: Path, videos: int) -> Cost:
    run("dvc", "repro", "-q", "finetune", cwd=(workspace := _workspace(folder, 20, videos)))
    return measured("scriptgraph", "stage", "evaluate", cwd=workspace)


def inbox(folder: Path, files: int) -> Cost:
    """One more file, among so many."""
    workspace = _workspace(folder, 3, 1)
    videos = list(json.loads((CORPUS / "howto100m/raw_caption.json").read_text()).values())
    for number in range(files + 1):
        if number == files:
            run("scriptgraph", "stage", "ingest_inbox", cwd=workspace)
        cues = videos[number % len(videos)]
        write_text(
            workspace / f"data/inbox/{number}.vtt",
            to_vtt(list(map(Cue, cues["start"], cues["end"], map(str, cues["text"])))),
        )
    return measured("scriptgraph", "stage", "ingest_inbox", cwd=workspace)


_ROWS: dict[str, tuple[Callable[[Path, int], Cost], int, int]] = {
    "fit": (fit, 20, 200),
    "graph": (graph, 20, 200),
    "repro": (repro, 20, 200),
    "evaluate": (evaluate, 200, 2000),
    "inbox": (inbox, 200, 2000),
    "limit": (fit, 50, 500),
}


def _row(work: Callable[[Path, int], Cost], *sizes: int) -> dict[str, float]:
    with TemporaryDirectory() as first, TemporaryDirectory() as second:
        usual, large = (work(Path(folder), size) for folder, size in zip((first, second), sizes))
    return {
        "usual": usual["seconds"],
        "ten_times": large["seconds"],
        "ratio": large["seconds"] / usual["seconds"],
        "peak_gb": large["peak_gb"],
    }


if __name__ == "__main__":
    show("Growth", {name: _row(*_ROWS[name]) for name in sys.argv[1:] or _ROWS})
