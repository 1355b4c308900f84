"""Reading and writing what grounding hands to the later stages."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from scriptgraph.core.files import to_json, write_text
from scriptgraph.core.records import Grounding, Library, PathSet
from scriptgraph.sources.json_files import read_json
from scriptgraph.sources.pathsets import read_pathsets
from scriptgraph.sources.text import Skipped
from scriptgraph.workspace import layout
from scriptgraph.workspace.tables import by_task, read_table


def path_set(library: Library, videos: Iterable[Grounding]) -> PathSet:
    """A library's steps are in the order of its articles or labels, which makes that order its linear script."""
    paths = tuple(video.path for video in videos if video.mentions)
    return PathSet(library.task, library.texts, paths, (tuple(range(len(library.steps))),), library.conflicts)


def write_path_sets(path: Path, tasks: Iterable[PathSet]) -> None:
    write_text(path, "".join(to_json(task) + "\n" for task in tasks if task.paths) or "\n")  # DVC warns of empty files


def training_paths(kind: str) -> list[PathSet]:
    return read_pathsets(layout.PATHS / f"train.{kind}.jsonl", Skipped())


def read_grounded() -> Iterator[tuple[Library, list[Grounding]]]:
    videos = by_task(read_table(layout.GROUNDED / "groundings.parquet", Grounding))
    for library in read_table(layout.GROUNDED / "libraries.parquet", Library):
        yield library, videos.get(library.task, [])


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
