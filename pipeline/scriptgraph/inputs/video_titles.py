"""Video titles, and HowTo100M's lists of videos by task, which stand in where there are none."""

import re
from collections.abc import Iterator
from pathlib import Path

from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs.files import Skipped, files_in, read_text
from scriptgraph.inputs.tables import find_header, read_rows
from scriptgraph.records import Title
from scriptgraph.text.words import one_line

TASK_IDS = "task_ids.csv"


def is_listing(path: Path) -> bool:
    return not find_header(path, ("video", "title")) and bool(find_header(path, ("video", "taskid")))


def _task_names(path: Path) -> dict[str, str]:
    names = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if entry := re.fullmatch(r'\s*"?(\d+)"?\s*[\t,;|]\s*"?(.+?)"?[\s,;|]*', line):
            names[entry[1]] = one_line(entry[2])
        elif names and line.strip(" \t,;|"):  # above the first task it is a heading
            raise ScriptgraphError(
                f"{path}, line {number}: expected a task's id, a tab and its name. Correct the line."
            )
    return names


def _read_listing(path: Path, skipped: Skipped) -> Iterator[Title]:
    if not path.with_name(TASK_IDS).exists():
        raise ScriptgraphError(f"{path}: its tasks are named in {TASK_IDS}. Put that file beside it.")
    names = _task_names(path.with_name(TASK_IDS))
    for row in read_rows(path, ("video", "taskid")):
        if row["taskid"] in names:
            yield Title(row.required("video"), names[row["taskid"]], listed=True)
        else:
            skipped.add(f"task id that is not in {TASK_IDS}", row.where)


def read_titles(path: Path, skipped: Skipped) -> Iterator[Title]:
    for file in files_in(path, skipped):
        if file.name == TASK_IDS:
            continue
        if is_listing(file):
            yield from _read_listing(file, skipped)
            continue
        for row in read_rows(file, ("video", "title")):
            if row["title"]:
                yield Title(row.required("video"), one_line(row.required("title")))
            else:
                skipped.add("video without a title", row.where)
