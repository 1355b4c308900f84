"""Narrated plans and statuses against what narrators say, by the independent scorer. This follows `python -m training`.

Each task is read by weights that were fitted without it, and each figure is a sum over the tasks.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.common import DATA, score, show
from benchmarks.narrated import Case, read, said_cases, said_labels
from scriptgraph.api.inducing import graph_of_videos
from scriptgraph.graph.schema import GraphFile
from scriptgraph.grounding.narration import ground_task
from scriptgraph.inputs.pathsets import read_procedure
from scriptgraph.params import load_params
from scriptgraph.records import Denial, Grounding, Library, Mention
from scriptgraph.storage.disk import write_json
from scriptgraph.text.words import words

Grounded = tuple[Library, Sequence[Grounding]]


def grounded(case: Case, steps_file: str) -> Grounded:
    steps, videos = read(replace(case, steps=read_procedure(DATA / "said" / case.task / steps_file).steps))
    return steps.library, ground_task(steps, videos, load_params().narration).videos


def as_the_labels_say(task: str, library: Library) -> list[Grounding]:
    """What a perfect reader would give."""
    labels = said_labels(task)
    videos = []
    ids = [list(map(words, library.texts)).index(words(text)) for text in labels["steps"]]
    for name, video in labels["videos"].items():
        said = sorted(video["said"], key=lambda span: span[1])
        mentions = tuple(Mention(ids[step], start, end, 1, "", chance=1) for step, start, end in said)
        denials = tuple(Denial(ids[step], start, end, 1, "") for step, start, end in video["denied"])
        videos.append(Grounding(task, name, mentions, denials=denials))
    return videos


def with_steps_shuffled(video: Grounding, size: int) -> Grounding:
    """A control: the video's mentions keep their times and chances, and each names a step drawn at random."""
    other = Random(video.video_id).sample(range(size), size)
    return replace(video, mentions=tuple(replace(one, step=other[one.step]) for one in video.mentions), denials=())


def summed(graphs: Iterable[GraphFile]) -> dict[str, str]:
    totals: dict[str, Any] = defaultdict(lambda: np.zeros(2, dtype=int))
    with TemporaryDirectory() as folder:
        for graph in graphs:
            write_json(file := Path(folder, "graph.json"), graph)
            for name, counts in score("plan", DATA / "said" / graph.task / "truth.json", file).items():
                totals[name] += counts
    return {name: f"{hits}/{of} {hits / max(of, 1):.0%}" for name, (hits, of) in totals.items()}


def row(tasks: Sequence[Grounded], videos_of: Callable[[Library, Sequence[Grounding]], Sequence[Grounding]]) -> Any:
    params = load_params()
    return summed(graph_of_videos(library, videos_of(library, videos), params)[0] for library, videos in tasks)


if __name__ == "__main__":
    shuffled, listed = ([grounded(case, name) for case in said_cases()] for name in ("steps.shuffled.txt", "steps.txt"))
    rows = {
        "shuffled lists": row(shuffled, lambda _, videos: videos),
        "the lists as written": row(listed, lambda _, videos: videos),
        "shuffled lists, heard mentions only": row(
            shuffled, lambda _, videos: [one.keeping(lambda found: getattr(found, "heard", True)) for one in videos]
        ),
        "shuffled lists, a perfect reader": row(shuffled, lambda library, _: as_the_labels_say(library.task, library)),
        "control: mentions name random steps": row(
            shuffled, lambda library, videos: [with_steps_shuffled(one, len(library.steps)) for one in videos]
        ),
    }
    show("Plans", rows)
