"""Narrated videos with human step times, as cases to fit the aligner on or to score it by."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

from benchmarks.common import DATA, WORK, narrated_workspace
from benchmarks.labels import matched_tasks
from scriptgraph.alignment.passages import Speech
from scriptgraph.core.cache import Cache
from scriptgraph.core.config import Params, load_params
from scriptgraph.core.records import Retrieved, Video
from scriptgraph.embedding.encoder import Encoder
from scriptgraph.grounding.narration import Steps, embed_steps, embed_videos
from scriptgraph.library.building import library_of_steps
from scriptgraph.library.cleaning import clean
from scriptgraph.sources.captions import read_captions
from scriptgraph.sources.cues import make_cues
from scriptgraph.sources.pathsets import read_steps
from scriptgraph.sources.text import Skipped
from scriptgraph.workspace import layout
from scriptgraph.workspace.captions import Captions
from scriptgraph.workspace.grounded import read_libraries
from scriptgraph.workspace.tables import by_task, read_table

Truth = dict[str, list[list[Any]]]  # by video, [step, start, end]


@dataclass(frozen=True)
class Case:
    """Videos that are aligned together on one list of steps."""

    task: str
    kind: str
    steps: tuple[str, ...]
    videos: tuple[Video, ...]
    truth: Truth
    unlabelled: frozenset[int] = frozenset()  # steps that may be done, though nobody marked them

    def in_groups(self, size: int) -> list["Case"]:
        starts = range(0, len(self.videos), size)
        return [replace(self, videos=self.videos[first : first + size]) for first in starts]


def embedded(case: Case, params: Params | None = None) -> tuple[Steps, list[Speech]]:
    params = params or load_params()
    encoder = Encoder(params.encoder, Cache(WORK / "cache"))
    library = library_of_steps(case.task if case.kind == "corpus" else "", case.steps, params.library)
    return embed_steps(library, encoder), embed_videos(case.videos, encoder, params.narration)


def json_lines(name: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in (DATA / name).read_text().splitlines()]


def _on_article_steps(case: Case) -> Case:
    entry = next(entry for entry in matched_tasks() if entry["task"].lower().replace(" ", "-") == case.task)
    truth = {
        video: [[step, start, end] for label, start, end in segments for step in entry["right"][label]]
        for video, segments in case.truth.items()
    }
    unlabelled = frozenset(range(len(entry["steps"]))).difference(*entry["right"])
    return Case(case.task, "article", tuple(map(clean, entry["steps"])), case.videos, truth, unlabelled)


@cache
def crosstask_cases(folder: Path) -> tuple[Case, ...]:
    """A task on its true list, on its hard one (shuffled, with decoys), and on its wikiHow article."""
    videos = tuple(read_captions([folder / "raw_caption.json"], Skipped()))
    true, hard = (
        Case(
            folder.name,
            kind,
            read_steps(folder / f"steps{suffix}.txt"),
            videos,
            json.loads((folder / f"truth{suffix}.json").read_text()),
        )
        for kind, suffix in (("true", ""), ("hard", ".hard"))
    )
    return true, hard, _on_article_steps(true)


def all_crosstask_cases() -> list[Case]:
    return [case for folder in sorted((DATA / "narration").iterdir()) for case in crosstask_cases(folder)]


@cache
def recipe_cases() -> tuple[Case, ...]:
    """A video each, on its own list."""
    return tuple(
        Case(
            row["task"],
            "recipe",
            tuple(row["steps"]),
            (Video(row["video_id"], make_cues(row["cues"], row["video_id"], Skipped())),),
            {row["video_id"]: row["segments"]},
        )
        for row in json_lines("recipes.jsonl")
    )


@cache
def corpus_cases() -> list[Case]:
    """The real corpus's tasks on their articles' steps. Nobody has labelled these videos."""
    root = narrated_workspace("library", "retrieve")
    captions, retrieved = Captions([root / layout.VIDEOS]), by_task(read_table(root / layout.RETRIEVED, Retrieved))
    return [
        Case(
            library.task,
            "corpus",
            library.texts,
            tuple(captions.load(row.video_id for row in retrieved[library.task] if not row.dropped)),
            {},
        )
        for library in (entry.library for entry in read_libraries(root))
        if library.steps
    ]


def shuffled(case: Case, decoys: Sequence[str] = ()) -> Case:
    steps = (*case.steps, *decoys)
    order = Random(case.videos[0].video_id).sample(range(len(steps)), len(steps))
    truth = {
        video: [[order.index(step), start, end] for step, start, end in segments]
        for video, segments in case.truth.items()
    }
    return replace(case, kind=f"{case.kind}, shuffled", steps=tuple(steps[step] for step in order), truth=truth)
