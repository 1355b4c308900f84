"""Reading and writing what grounding hands to the later stages."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from more_itertools import map_reduce
from pydantic import BaseModel

from scriptgraph.inputs.files import Skipped, read_json, stored
from scriptgraph.inputs.pathsets import read_pathsets
from scriptgraph.procedure.support import without_dropped
from scriptgraph.records import Grounding, Library, PathSet, Segment
from scriptgraph.steps.findings import Discovery, with_discovered
from scriptgraph.storage.disk import to_json, write_text
from scriptgraph.text.titles import task_key
from scriptgraph.workspace import layout
from scriptgraph.workspace.evidence import read_groundings
from scriptgraph.workspace.tables import Review, Split, TaskLibrary, by_task, read_table


class _Discovered(BaseModel):
    tasks: dict[str, Discovery]


@dataclass(frozen=True, slots=True)
class GroundedTask:
    library: Library
    videos: list[Grounding]
    review: Review
    problem: str = ""

    @property
    def published(self) -> list[Grounding]:
        """The videos without their mentions of dropped steps. Which those are depends on held-out videos too."""
        return without_dropped(self.videos, self.review.dropped)


def write_path_sets(path: Path, tasks: Iterable[PathSet]) -> None:
    write_text(path, "".join(to_json(task) + "\n" for task in tasks if task.paths) or "\n")  # DVC warns of empty files


def read_path_sets(part: str, kind: str) -> list[PathSet]:
    return read_pathsets(layout.PATHS / f"{part}.{kind}.jsonl", Skipped())


def read_discoveries(root: Path = Path()) -> dict[str, Discovery]:
    path = root / layout.DISCOVERED
    return stored(_Discovered, "list of discovered steps", read_json(path), path).tasks if path.exists() else {}


def read_libraries(root: Path = Path()) -> list[TaskLibrary]:
    """Each with the steps that were discovered for it."""
    discoveries = read_discoveries(root)
    entries = []
    for entry in read_table(root / layout.LIBRARIES, TaskLibrary):
        found = discoveries.get(entry.library.task, Discovery())
        problem = "" if found.steps else entry.problem
        if found.problem and not (found.steps or entry.library.steps):
            problem = f"no article, and {found.problem} in overrides.yaml"
        entries.append(replace(entry, library=with_discovered(entry.library, found), problem=problem))
    return entries


def read_reviews(root: Path = Path()) -> Iterator[Review]:
    return read_table(root / layout.GROUNDED / "reviews.parquet", Review)


def read_grounded(root: Path = Path()) -> Iterator[GroundedTask]:
    videos = by_task(read_groundings(root / layout.GROUNDED))
    for entry, review in zip(read_libraries(root), read_reviews(root)):
        yield GroundedTask(review.library or entry.library, videos.get(entry.library.task, []), review, entry.problem)


def read_segments() -> dict[str, list[Segment]]:
    """By the key of their task."""
    return map_reduce(read_table(layout.LABELLED / "segments.parquet", Segment), lambda one: task_key(one.task))


def held_out_videos() -> set[str]:
    return {side.video_id for side in read_table(layout.SPLIT, Split) if side.held_out}


def unpublished_paths() -> tuple[list[str], float]:
    """The videos that were added, edited or removed since the graphs were made, and their share of all."""
    now = read_json(layout.GROUNDED / "videos.json")["videos"]
    then = read_json(layout.PUBLISHED)["videos"] if layout.PUBLISHED.exists() else {}
    changes = [
        f"{'removed' if video not in now else 'edited' if video in then else 'added'}: {video}"
        for video in sorted(now | then)
        if now.get(video) != then.get(video)
    ]
    return changes, len(changes) / max(len(now | then), 1)
