"""Narration against CrossTask's human step times."""

import json
from collections.abc import Sequence
from functools import cache
from itertools import combinations
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from benchmarks.common import DATA, WORK, score, seconds, show
from benchmarks.labels import matched_tasks
from scriptgraph.core.config import load_params
from scriptgraph.core.hub import fetch
from scriptgraph.core.records import Article, Library, Route, Video, first_occurrences
from scriptgraph.embedding.cache import Cache
from scriptgraph.embedding.encoder import Encoder
from scriptgraph.embedding.executors import open_executor
from scriptgraph.grounding.narration import embed_steps, embed_videos, ground_task
from scriptgraph.grounding.windows import make_windows
from scriptgraph.library.building import library_of_articles, library_of_steps
from scriptgraph.sources.captions import read_captions
from scriptgraph.sources.pathsets import read_steps
from scriptgraph.sources.text import Skipped

TASKS = sorted((DATA / "narration").iterdir())
Paths = dict[str, list[dict[str, Any]]]  # by video, its steps and their times


@cache
def _videos(task: Path) -> list[Video]:
    return list(read_captions([task / "raw_caption.json"], Skipped()))


def _ground(task: Path, library: Library, changes: dict[str, Any], alone: bool = False) -> Paths:
    params = load_params(None, changes)
    with open_executor(None) as executor:
        encoder = Encoder(params.encoder, Cache(WORK / "cache"), executor)
        videos, steps = embed_videos(_videos(task), encoder, params.narration), embed_steps(library, encoder)
    found = {}
    for group in [[video] for video in videos] if alone else [videos]:
        aligned = ground_task(library, steps, group, params.narration)
        for video in aligned.videos:
            found[video.video_id] = [
                {"step": aligned.kept[m.step], "start": m.start, "end": m.end} for m in video.mentions
            ]
    return found


def _unread(task: Path, size: int) -> Paths:
    """Every step in the list's order, evenly spaced."""
    ends = {video.video_id: max((cue.end for cue in video.cues), default=0) for video in _videos(task)}
    return {
        video: [{"step": step, "start": end * step / size, "end": end * (step + 1) / size} for step in range(size)]
        for video, end in ends.items()
    }


def _detection(kind: str, found: set[Any], true: set[Any]) -> dict[str, float]:
    return {
        f"{kind}_precision": len(found & true) / max(len(found), 1),
        f"{kind}_recall": len(found & true) / len(true),
    }


def _scores(task: Path, found: Paths) -> dict[str, float]:
    size, truth = len(read_steps(task / "steps.txt")), json.loads((task / "truth.json").read_text())
    true = {
        video: first_occurrences(row[0] for row in sorted(rows, key=lambda row: row[1]))
        for video, rows in truth.items()
    }
    ours = {video: first_occurrences(mention["step"] for mention in found.get(video, ())) for video in truth}

    def skips(paths: dict[str, Route]) -> set[Any]:
        return {(video, step) for video, path in paths.items() for step in range(size) if step not in path}

    def swaps(paths: dict[str, Route]) -> set[Any]:
        return {(video, a, b) for video, path in paths.items() for a, b in combinations(path, 2) if a > b}

    scores = score(
        "grounding", task / "truth.json", ({"video_id": video, "path": path} for video, path in found.items())
    )
    del scores["videos"]
    return scores | _detection("skip", skips(ours), skips(true)) | _detection("swap", swaps(ours), swaps(true))


def _on_article_steps(task: Path, method: str) -> Paths:
    """Ground on the real article's library, then credit each step to the first label that it is right for."""
    entry = next(entry for entry in matched_tasks() if entry["task"].lower().replace(" ", "-") == task.name)
    params, article = load_params(), Article(entry["task"], "", tuple(entry["steps"]))
    library = library_of_articles(entry["task"], [article], {}, Encoder(params.encoder), params.library)
    labels = [
        [label for label, right in enumerate(entry["right"]) if step.place - 1 in right] for step in library.steps
    ]
    return {
        video: [mention | {"step": label} for mention in path for label in labels[mention["step"]][:1]]
        for video, path in _ground(task, library, {"narration.method": method}).items()
    }


def _mean(rows: Sequence[dict[str, float]]) -> dict[str, float]:
    return {name: fmean(row[name] for row in rows) for name in rows[0]}


def accuracy() -> None:
    results: dict[str, list[dict[str, float]]] = {}
    for task in TASKS:
        library = library_of_steps(task.name, read_steps(task / "steps.txt"), load_params().library)
        found = {
            "captions unread": _unread(task, len(library.steps)),
            "paper": _ground(task, library, {"narration.method": "paper"}),
            "joint": _ground(task, library, {}),
            "joint, 32-bit encoder": _ground(task, library, {"encoder.int8": False}),
            "joint, one video at a time": _ground(task, library, {}, alone=True),
            "paper, article steps": _on_article_steps(task, "paper"),
            "joint, article steps": _on_article_steps(task, "joint"),
        }
        for name, paths in found.items():
            results.setdefault(name, []).append(_scores(task, paths))
    show("Narration, mean over the tasks", {name: _mean(rows) for name, rows in results.items()})
    show("Narration by task, joint", {task.name: row for task, row in zip(TASKS, results["joint"])})


def speed() -> None:
    from sentence_transformers import SentenceTransformer

    params = load_params()
    videos = [
        [window.text for window in make_windows(video.cues, params.narration)] for video in _videos(TASKS[0])[:80]
    ]
    videos = [texts for texts in videos if texts]
    windows = [text for texts in videos for text in texts]
    plain = SentenceTransformer(str(fetch(params.encoder.model).folder))
    with open_executor(None) as executor:
        encoder = Encoder(params.encoder, None, executor)
        plain.encode(videos[0]), encoder.videos(videos[:1])  # both warm up
        times = np.array([seconds(plain.encode, windows), seconds(encoder.videos, videos)])
    rows = zip(("SentenceTransformer.encode", "scriptgraph"), len(windows) / times, times[0] / times)
    show(
        f"Embedding {len(windows)} windows",
        {name: {"windows_a_second": rate, "ratio": ratio} for name, rate, ratio in rows},
    )
