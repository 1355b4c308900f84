"""What the `ground` stage hands to the later ones, and reading it back."""

from dataclasses import dataclass

from scriptgraph.graph.induced import Induction
from scriptgraph.inputs.files import read_json, read_json_lines
from scriptgraph.records import PathSet
from scriptgraph.storage.cache import adapter_for
from scriptgraph.workspace import layout
from scriptgraph.workspace.tables import read_table

INDUCTIONS = "inductions.parquet"
PATH_SETS = [f"{part}.{kind}" for part in ("train", "test", "answerable", "all") for kind in ("labelled", "narrated")]


@dataclass(frozen=True, slots=True)
class TaskResult:
    task: str
    as_json: str  # its induction, which is parsed only where it is needed
    early_overrides: str  # a digest of those that only a run can apply

    def induction(self) -> Induction:
        return adapter_for(Induction).validate_json(self.as_json)


def read_results() -> dict[str, TaskResult]:
    return {result.task: result for result in read_table(layout.GROUNDED / INDUCTIONS, TaskResult)}


def read_path_sets(part: str) -> tuple[list[PathSet], list[PathSet]]:
    """The labelled and the narrated ones of one of the parts in `PATH_SETS`."""

    def read(kind: str) -> list[PathSet]:
        lines = read_json_lines(layout.PATHS / f"{part}.{kind}.jsonl")
        return [adapter_for(PathSet).validate_python(record) for _, record in lines]

    return read("labelled"), read("narrated")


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
