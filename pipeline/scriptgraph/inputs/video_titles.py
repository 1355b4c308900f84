"""Video titles, and HowTo100M's lists of videos by task, which stand in where there are none."""

import re
from collections.abc import Iterator
from pathlib import Path

from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs.files import Skipped, files_in, read_lines
from scriptgraph.inputs.tables import find_header, read_rows
from scriptgraph.records import Title
from scriptgraph.text.words import one_line

TASK_IDS = "task_ids.csv"


def is_listing(path: Path) -> bool:
    return not find_header(path, ("video", "title")) and find_header(path, ("video", "taskid"))


def _task_names(path: Path) -> dict[str, str]:
    names = {}
    for line in read_lines(path):
        if entry := re.fullmatch(r'"?(\d+)"? ?[ ,;|] ?"?(.+?)"?[ ,;|]*', line):
            names[entry[1]] = entry[2]
        elif names and line.strip(" ,;|"):  # above the first task it is a heading
            raise ScriptgraphError(f"{path}: {line[:40]!r} is not a task's id, a tab and its name. Correct that line.")
    return names


def read_titles(path: Path, skipped: Skipped) -> Iterator[Title]:
    """Those in a table or a folder of tables. HowTo100M's list needs `task_ids.csv` beside it."""
    for file in files_in(path, skipped):
        if is_listing(file):
            names = _task_names(file.with_name(TASK_IDS))
            for row in read_rows(file, ("video", "taskid")):
                if name := names.get(row["taskid"]):
                    yield Title(row.required("video"), name, listed=True)
                else:
                    skipped.add(f"task id that is not in {TASK_IDS}", row.where)
        elif file.name != TASK_IDS:
            for row in read_rows(file, ("video", "title")):
                if row["title"]:
                    yield Title(row.required("video"), one_line(row.required("title")))
                else:
                    skipped.add("video without a title", row.where)
