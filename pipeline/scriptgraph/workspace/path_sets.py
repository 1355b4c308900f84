"""The paths that the `ground` stage hands to the path model, in a file for each part of the split and kind of video."""

from pathlib import Path

from scriptgraph.inputs.files import read_json_lines
from scriptgraph.records import PathSet
from scriptgraph.storage.cache import adapter_for
from scriptgraph.storage.disk import write_json_lines
from scriptgraph.workspace import layout

PARTS = ("train", "test", "answerable", "all")
Split = dict[str, tuple[PathSet, PathSet]]  # for each part, a task's labelled paths and its narrated ones


def _files(part: str) -> list[Path]:
    return [layout.PATHS / f"{part}.{kind}.jsonl" for kind in ("labelled", "narrated")]


def write_path_sets(tasks: list[Split]) -> None:
    for part in PARTS:
        for kind, file in enumerate(_files(part)):
            path_sets = (task[part][kind] for task in tasks if task)
            write_json_lines(file, (own for own in path_sets if own.paths))


def read_path_sets(part: str) -> tuple[list[PathSet], list[PathSet]]:
    """The labelled and the narrated ones."""
    labelled, narrated = (
        [adapter_for(PathSet).validate_python(record) for _, record in read_json_lines(file)] for file in _files(part)
    )
    return labelled, narrated
