"""What the `ground` stage hands to the later ones, and reading it back."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter

from scriptgraph.graph.induced import Induction
from scriptgraph.inputs.files import read_json, read_json_lines
from scriptgraph.records import PathSet
from scriptgraph.workspace import layout
from scriptgraph.workspace.evidence import read_groundings
from scriptgraph.workspace.tables import by_task, read_table

INDUCTIONS = "inductions.parquet"
PATH_SETS = [f"{part}.{kind}" for part in ("train", "test", "answerable", "all") for kind in ("labelled", "narrated")]


@dataclass(frozen=True, slots=True)
class TaskResult:
    task: str
    key: str  # changes when the task's induction may
    induction: str  # as JSON, without its videos, which are in the evidence table
    early_overrides: str  # a digest of those that only a run can apply


def read_results() -> dict[str, TaskResult]:
    return {result.task: result for result in read_table(layout.GROUNDED / INDUCTIONS, TaskResult)}


def read_inductions(results: Collection[TaskResult]) -> dict[str, Induction]:
    videos = by_task(read_groundings(layout.GROUNDED, [result.task for result in results]) if results else ())
    parse = TypeAdapter(Induction).validate_json
    return {result.task: replace(parse(result.induction), videos=videos.get(result.task, [])) for result in results}


def read_path_sets(part: str) -> tuple[list[PathSet], list[PathSet]]:
    """The labelled and the narrated ones of one of the parts in `PATH_SETS`."""
    parse = TypeAdapter(PathSet).validate_python

    def read(path: Path) -> list[PathSet]:
        return [parse(record) for _, record in read_json_lines(path)]

    return read(layout.PATHS / f"{part}.labelled.jsonl"), read(layout.PATHS / f"{part}.narrated.jsonl")


def unpublished_paths() -> tuple[list[str], float]:
    """The videos that were added, edited or removed since the graphs were made, and their share of all.

    The share is 1 if some task's steps have changed, since ids in overrides.yaml are read as those of the last run.
    """
    latest = read_json(layout.CONTENTS)
    published = read_json(layout.PUBLISHED) if layout.PUBLISHED.exists() else {"videos": {}}
    now = latest["videos"]
    then = published["videos"]
    changes = [
        f"{'removed' if video not in now else 'edited' if video in then else 'added'}: {video}"
        for video in sorted(now | then)
        if now.get(video) != then.get(video)
    ]
    return changes, len(changes) / max(len(now | then), 1) if latest["steps"] == published.get("steps") else 1
