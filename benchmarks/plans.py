"""Narrated plans, statuses and quotes against what narrators say, by the independent scorer.

Each figure is a sum over tasks. Constants were chosen on every other task, so the rest are shown apart.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.common import DATA, WORK, score, show
from scriptgraph.graph.assembly import build_graph
from scriptgraph.graph.schema import GraphFile
from scriptgraph.grounding.given_videos import read_videos
from scriptgraph.grounding.narration import align_videos
from scriptgraph.inputs.pathsets import read_procedure
from scriptgraph.params import load_params
from scriptgraph.paths import move_shares, path_set
from scriptgraph.reader.listener import open_listener
from scriptgraph.records import Denial, Grounding, Library, Mention
from scriptgraph.steps.library import library_of_steps
from scriptgraph.storage.cache import Cache
from scriptgraph.storage.disk import write_json
from scriptgraph.text.words import words

TASKS = sorted(folder for folder in (DATA / "said").iterdir())
Videos = Callable[[Path, Library], Sequence[Grounding]]


def labels_of(task: Path) -> dict[str, Any]:
    return json.loads((task / "truth.json").read_text())


def library_of(task: Path, is_shuffled: bool) -> Library:
    """All the steps in random order, or the article's as it has them."""
    steps = read_procedure(task / ("steps.shuffled.txt" if is_shuffled else "steps.txt")).steps
    count = None if is_shuffled else labels_of(task)["article_steps"] or None
    return library_of_steps(task.name, steps[:count], load_params().library)


@cache
def as_heard(task: Path, library: Library) -> Sequence[Grounding]:
    readings = Cache(WORK / "cache")
    with open_listener(load_params(), readings) as listener:
        return align_videos(read_videos([task / "raw_caption.json"], listener, readings), library, listener).videos


def as_the_labels_say(task: Path, library: Library) -> list[Grounding]:
    """What a perfect reader would give."""
    labels = labels_of(task)
    listed = list(map(words, library.texts))
    ids = {step: listed.index(words(text)) for step, text in enumerate(labels["steps"]) if words(text) in listed}
    videos = []
    for name, video in labels["videos"].items():
        said = sorted(video["said"], key=lambda span: span[1])
        mentions = tuple(Mention(ids[step], start, end, 1, "", chance=1) for step, start, end in said if step in ids)
        denials = tuple(Denial(ids[step], start, end, 1, "") for step, start, end in video["denied"] if step in ids)
        videos.append(Grounding(task.name, name, mentions, denials=denials))
    return videos


def with_random_steps(task: Path, library: Library) -> list[Grounding]:
    """A control: mentions and denials keep their times and chances, and each names a step drawn at random."""
    videos = []
    for video in as_heard(task, library):
        other = Random(video.video_id).sample(range(len(library.steps)), len(library.steps))
        mentions = tuple(replace(one, step=other[one.step]) for one in video.mentions)
        denials = tuple(replace(one, step=other[one.step]) for one in video.denials)
        videos.append(replace(video, mentions=mentions, denials=denials))
    return videos


def graph_of(library: Library, videos: Sequence[Grounding]) -> GraphFile:
    task = path_set(library, videos)
    return build_graph(task, move_shares(task.paths, len(task.steps)), load_params(), library, videos)


def summed(kind: str, tasks: Sequence[Path], videos_of: Videos) -> dict[str, str]:
    totals: dict[str, Any] = defaultdict(lambda: np.zeros(2, dtype=int))
    with TemporaryDirectory() as folder:
        for task in tasks:
            library = library_of(task, is_shuffled=kind == "plan")
            file = Path(folder, "graph.json")
            write_json(file, graph_of(library, videos_of(task, library)))
            for name, counts in score(kind, task / "truth.json", file).items():
                totals[name] += counts
    return {name: f"{hits}/{of} {hits / max(of, 1):.0%}" for name, (hits, of) in totals.items()}


if __name__ == "__main__":
    for kind, title in (("shown", "The lists as written"), ("plan", "Shuffled lists")):
        rows = {
            "the five tasks that chose the constants": summed(kind, TASKS[::2], as_heard),
            "the four others": summed(kind, TASKS[1::2], as_heard),
            "all, with a perfect reader": summed(kind, TASKS, as_the_labels_say),
            "control: mentions name random steps": summed(kind, TASKS, with_random_steps),
        }
        show(title, rows)
