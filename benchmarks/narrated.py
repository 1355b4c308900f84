"""Narrated videos with human step times or model-labelled words, as cases to fit the aligner on or to score it by."""

import json
from collections.abc import Sequence
from contextlib import chdir
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

from benchmarks.common import DATA, WORK, json_lines, narrated_workspace, threads
from benchmarks.labels import matched_tasks
from scriptgraph.grounding.narration import listen
from scriptgraph.inputs.captions import read_captions
from scriptgraph.inputs.cues import make_cues
from scriptgraph.inputs.files import Skipped
from scriptgraph.inputs.pathsets import read_procedure
from scriptgraph.networks.encoder import Encoder
from scriptgraph.params import Params, load_params
from scriptgraph.reader.listener import Listener
from scriptgraph.reader.shortlist import EmbeddedSteps, Reading, embed_steps
from scriptgraph.reader.trained import TrainedReader
from scriptgraph.records import Video
from scriptgraph.steps.library import library_of_steps
from scriptgraph.storage.cache import Cache, digest
from scriptgraph.text.instructions import clean
from scriptgraph.workspace.caption_store import all_captions
from scriptgraph.workspace.results import read_results

TOLERANCE_SECONDS = 5  # between a word and its deed, as the scorer has it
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


def cached_listener(params: Params | None = None) -> Listener:
    params = params or load_params()
    cache = Cache(WORK / "cache")
    encoder = Encoder(params.encoder, cache, threads())
    return Listener(encoder, TrainedReader(params.encoder.int8, cache, threads()), threads(), params)


def by_hash(video: Video) -> str:
    return digest(video.video_id)


def retrieved_videos() -> dict[str, list[Video]]:
    """Each of the corpus's tasks, with the videos that the pipeline finds for it."""
    with chdir(narrated_workspace("ground")):
        narrated = {task: result.material().narrated for task, result in read_results().items()}
        kept = {task: [row.video_id for row in rows if not row.dropped] for task, rows in narrated.items()}
        captions = all_captions()
        return {task: sorted(captions.load(videos), key=by_hash) for task, videos in kept.items() if videos}


def read(case: Case, params: Params | None = None, pinned: bool = False) -> tuple[EmbeddedSteps, list[Reading]]:
    """The videos that `ground` would align."""
    listener = cached_listener(params)
    library = library_of_steps(case.task if case.kind == "said" else "", case.steps, listener.params.library)
    steps = embed_steps(library, listener.encoder)
    kept = [video.video_id for video in case.videos if pinned]
    return steps, listen(case.videos, steps, listener, kept)[0]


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
            read_procedure(folder / f"steps{suffix}.txt").steps,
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


def said_labels(task: str) -> dict[str, Any]:
    return json.loads((DATA / "said" / task / "truth.json").read_text())


def said_tasks() -> list[str]:
    return sorted(folder.name for folder in (DATA / "said").iterdir())


@cache
def said_cases() -> list[Case]:
    """Tasks with the places where narrators say each step. The reader's network has learned from none of them."""
    cases = []
    for task in said_tasks():
        labels = said_labels(task)
        truth = {
            video: [
                [twin, start, end]
                for step, start, end in own["said"]
                for twin in sorted({step}.union(*(pair for pair in labels["same"] if step in pair)))
            ]
            for video, own in labels["videos"].items()
        }
        videos = tuple(read_captions([DATA / "said" / task / "raw_caption.json"], Skipped()))
        cases.append(Case(task, "said", tuple(labels["steps"]), videos, truth))
    return cases


def shuffled(case: Case, decoys: Sequence[str] = ()) -> Case:
    steps = (*case.steps, *decoys)
    order = Random(case.videos[0].video_id).sample(range(len(steps)), len(steps))
    truth = {
        video: [[order.index(step), start, end] for step, start, end in segments]
        for video, segments in case.truth.items()
    }
    return replace(case, kind=f"{case.kind}, shuffled", steps=tuple(steps[step] for step in order), truth=truth)
