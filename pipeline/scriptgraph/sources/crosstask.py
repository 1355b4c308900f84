"""The CrossTask release, as a zip file or a folder."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from scriptgraph.errors import ScriptgraphError
from scriptgraph.records import Segment, Task
from scriptgraph.sources.opening import MAX_DOCUMENT, Skipped, files_in, read_text
from scriptgraph.sources.tables import Row
from scriptgraph.sources.tracks import on_youtube

TASKS = "tasks_primary.txt"


def _wanted(name: PurePosixPath | Path) -> bool:
    return name.name == TASKS or (name.parent.name == "annotations" and name.suffix == ".csv" and name.name[0] != ".")


def _files(path: Path) -> dict[str, str]:
    if path.is_dir():
        return {file.name: read_text(file) for file in files_in(path) if _wanted(file)}
    try:
        with zipfile.ZipFile(path) as archive:
            members = [member for member in archive.infolist() if _wanted(PurePosixPath(member.filename))]
            if sum(member.file_size for member in members) > MAX_DOCUMENT:
                raise ScriptgraphError(f"{path}: over the limit of {MAX_DOCUMENT >> 20} MB of annotations. Unpack it.")
            return {PurePosixPath(member.filename).name: archive.read(member).decode("utf-8-sig") for member in members}
    except (zipfile.BadZipFile, zlib.error, UnicodeDecodeError) as error:
        raise ScriptgraphError(f"{path}: not a whole CrossTask zip file ({error}). Fetch it again.") from None


def _tasks(text: str, where: str) -> dict[str, Task]:
    lines = [(number, line.strip()) for number, line in enumerate(text.splitlines(), 1) if line.strip()]
    tasks = {}
    for first in range(0, len(lines), 5):
        task_id, name, url, count, steps = ([line for _, line in lines[first : first + 5]] + [""] * 4)[:5]
        labels = tuple(label.strip() for label in steps.split(","))
        if count != str(len(labels)) or not all(labels):
            raise ScriptgraphError(
                f"{where}, line {lines[first][0]}: a task is five lines: id, name, URL, step count, steps. Correct it."
            )
        tasks[task_id] = Task(name, unquote(url.rstrip("/").rsplit("/", 1)[-1]).replace("-", " "), labels)
    return tasks


def _segments(text: str, task: Task, video_id: str, where: str) -> Iterator[Segment]:
    for number, line in enumerate(text.splitlines(), 1):
        separator = next((mark for mark in ";\t" if mark in line), ",")
        cells = [cell.strip(' "') for cell in line.split(separator)]
        row = Row(dict(zip(("step", "start", "end"), cells)), f"{where}, line {number}", separator)
        if not any(cells) or row["step"].lower() == "step":
            continue
        if any(cells[3:]) or not re.fullmatch(r"\d{1,4}", row["step"]) or not 1 <= int(row["step"]) <= len(task.labels):
            raise ScriptgraphError(
                f"{row.where}: expected step,start,end with a step from 1 to {len(task.labels)}. Correct it."
            )
        yield Segment(task.name, video_id, *row.span(), task.labels[int(row["step"]) - 1], on_youtube(video_id))


def read_crosstask(path: Path, skipped: Skipped) -> tuple[list[Task], list[Segment]]:
    files = _files(path)
    if TASKS not in files:
        raise ScriptgraphError(f"{path}: no {TASKS} in it. Give the CrossTask release.")
    tasks = _tasks(files.pop(TASKS), f"{path}, {TASKS}")
    segments: list[Segment] = []
    for name, text in sorted(files.items()):
        task_id, _, video_id = name.removesuffix(".csv").partition("_")
        if task_id not in tasks:
            skipped.add(f"annotation of a task that is not in {TASKS}", f"{path}, {name}")
        elif found := list(_segments(text, tasks[task_id], video_id, f"{path}, {name}")):
            segments += found
        else:
            skipped.add("empty annotation file", f"{path}, {name}")
    return list(tasks.values()), segments
