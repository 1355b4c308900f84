"""Where the evaluation data lies, and how results are scored, timed and printed."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import pandas as pd
import psutil

from scriptgraph.compute import cores
from scriptgraph.inputs.files import Skipped
from scriptgraph.inputs.pathsets import read_pathsets
from scriptgraph.networks.encoder import Encoder
from scriptgraph.params import load_params
from scriptgraph.records import PathSet
from scriptgraph.storage.cache import Cache
from scriptgraph.storage.disk import to_json
from scriptgraph.workspace.creation import tool_environment

ROOT = Path(__file__).resolve().parents[1]
SHARED = Path(os.environ.get("SCRIPTGRAPH_EVALUATION", ROOT.parent / "shared"))
DATA = SHARED / "data"
CORPUS = SHARED / "data/corpus"
WORK = ROOT / ".scriptgraph/benchmarks"  # kept between runs


RELEASED = "62df2cf"


def released_code() -> Path:
    """A checkout of the release that speed is compared with."""
    if not (folder := WORK / RELEASED).exists():
        WORK.mkdir(parents=True, exist_ok=True)
        run("git", "archive", "--output", archive := WORK / "released.tar", RELEASED, cwd=ROOT)
        shutil.unpack_archive(archive, folder, filter="data")
    if not (folder / "pipeline/webvtt").exists():  # the one dependency of the release that this code has dropped
        pip = (sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--constraint", "constraints.txt")
        run(*pip, "--target", "pipeline", "webvtt-py", cwd=folder)
    return folder


def json_lines(name: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in (DATA / name).read_text().splitlines()]


@cache
def threads() -> Executor:
    return ThreadPoolExecutor(cores())


@cache
def cached_encoder() -> Encoder:
    return Encoder(load_params().encoder, Cache(WORK / "cache"))


def run(*command: object, cwd: Path | None = None) -> str:
    words = list(map(str, command))
    return subprocess.run(words, cwd=cwd, env=tool_environment(), stdout=subprocess.PIPE, text=True, check=True).stdout


def ffmpeg(source: Path, *options: object) -> None:
    run("ffmpeg", "-v", "error", "-i", source, *options)


def score(kind: str, truth: Path, found: Path | Iterable[Any]) -> dict[str, float]:
    """By the independent scorer, of a file or folder, or of records."""
    if isinstance(found, Path):
        return json.loads(run(sys.executable, SHARED / "bin/score", kind, truth, found))
    with NamedTemporaryFile("w") as file:
        file.writelines(to_json(record) + "\n" for record in found)
        file.flush()
        return score(kind, truth, Path(file.name))


def seconds(work: Callable[..., object], *arguments: Any, **options: Any) -> float:
    began = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - began


def show(title: str, rows: Mapping[str, Mapping[str, Any]]) -> None:
    table = pd.DataFrame.from_dict(dict(rows), orient="index").round(3)
    print(f"\n{title}\n{table.to_string(na_rep='')}", flush=True)


def paths(name: str) -> list[PathSet]:
    return read_pathsets(DATA / f"paths/{name}.jsonl", Skipped())


def init_corpus(folder: Path, model: str, labelled: bool = True, videos: Path = CORPUS / "howto100m") -> None:
    sources = {"tasks": CORPUS / "tasks.txt", "wikihow": CORPUS / "wikihowAll.csv"}
    sources |= {"captions": videos / "raw_caption.json", "titles": videos / "titles.csv"}
    sources |= {"crosstask": CORPUS / "crosstask_release.zip"} if labelled else {}
    run("scriptgraph", "init", folder, "--model", model, *(f"--{flag}={path}" for flag, path in sources.items()))


def narrated_workspace(*stages: str) -> Path:
    """The narrated corpus alone, run up to these stages with `markov` and otherwise the default settings."""
    folder = WORK / "narrated"
    if not folder.exists():
        init_corpus(folder, "markov", labelled=False)
    defaults = (ROOT / "params.yaml").read_text().replace("data/sample", "data/sources", 1)
    (folder / "params.yaml").write_text(defaults.replace("model: bart", "model: markov", 1))
    run("scriptgraph", "upgrade", cwd=folder)
    run("dvc", "repro", "-q", *stages, cwd=folder)
    return folder


def _processes(pid: int, folder: Path | None) -> list[psutil.Process]:
    root = psutil.Process(pid)
    detached = [one for one in psutil.process_iter(["cwd"]) if one.info["cwd"] == str(folder)] if folder else []
    return [root, *root.children(recursive=True), *detached]


def watched(pid: int, work: Callable[[], object], folder: Path | None = None) -> dict[str, float]:
    """The time that `work` takes, and the peak memory meanwhile of the largest of a process and its children.

    The processes that work in `folder` count too, since the release's stages detach themselves from DVC.
    """
    peak = 0
    with ThreadPoolExecutor(1) as thread:
        took = thread.submit(seconds, work)
        # A forked child starts out with this process's peak as its own, so the memory is sampled instead.
        while True:
            is_done = not wait([took], 0.1).not_done
            with suppress(psutil.Error):
                peak = max(peak, *(one.memory_info().rss for one in _processes(pid, folder)))
            if is_done:
                return {"seconds": took.result(), "peak_gb": peak / 1e9}


def measured(*command: object, cwd: Path | None = None, out: Path = Path(os.devnull)) -> dict[str, float]:
    """A command's time, and the peak memory of its largest process."""
    with out.open("w") as file:
        process = subprocess.Popen(list(map(str, command)), cwd=cwd, env=tool_environment(), stdout=file)
        cost = watched(process.pid, process.wait)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return cost
