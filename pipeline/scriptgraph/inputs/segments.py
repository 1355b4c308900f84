"""Labelled videos: the CrossTask release as a zip file or a folder, and tables of task, video, start, end and label."""

import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from operator import attrgetter
from pathlib import Path, PurePosixPath
from statistics import mean
from urllib.parse import unquote

from more_itertools import map_reduce

from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs import tables
from scriptgraph.inputs.files import MAX_DOCUMENT, Skipped, files_in, read_text
from scriptgraph.inputs.tables import Row
from scriptgraph.inputs.tracks import on_youtube
from scriptgraph.records import MAX_STEP_LENGTH, MAX_STEPS, MAX_TASK_NAME, Segment, Task
from scriptgraph.text.titles import task_key
from scriptgraph.text.words import one_line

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


def label_key(label: str) -> str:
    return " ".join(label.casefold().split()).rstrip(".")


def read_label_table(path: Path) -> list[Segment]:
    return [
        Segment(one_line(row.required("task")), row.required("video"), start, end, one_line(row.required("label")))
        for row, start, end in tables.with_spans(tables.read_rows(path, ("task", "video", "start", "end", "label")))
    ]


def _usual_order(segments: list[Segment]) -> list[str]:
    places = defaultdict(list)
    for video in segments_by_video(segments).values():
        for place, segment in enumerate(video):
            places[label_key(segment.label)].append((place + 0.5) / len(video))
    spelled = {label_key(segment.label): segment.label for segment in reversed(segments)}
    return [spelled[label] for label in sorted(places, key=lambda label: (mean(places[label]), label))]


def _within_limits(task: Task, path: Path) -> Task:
    where = f"{path}, task {task.name[:40]!r}"
    if len(task.name) > MAX_TASK_NAME:
        raise ScriptgraphError(f"{where}: its name is over the limit of {MAX_TASK_NAME} characters. Shorten it.")
    if len(task.labels) > MAX_STEPS:
        raise ScriptgraphError(
            f"{where}: {len(task.labels)} different labels, over the limit of {MAX_STEPS}. Use fewer."
        )
    if long := [label for label in task.labels if len(label) > MAX_STEP_LENGTH]:
        raise ScriptgraphError(
            f"{where}: the label {long[0][:40]!r}… is over the limit of {MAX_STEP_LENGTH:,} characters. Shorten it."
        )
    return task


def read_labelled(path: Path, skipped: Skipped) -> tuple[list[Task], list[Segment]]:
    """The tasks, each with all of its labels, and the segments. Spellings of one task or label are one."""
    files = files_in(path, skipped)
    releases = [file.parent for file in files if file.name == TASKS]
    named: list[Task] = []
    segments: list[Segment] = []
    for source in releases + [file for file in files if not any(file.is_relative_to(folder) for folder in releases)]:
        if source.is_dir() or source.suffix.lower() == ".zip":
            tasks, found = read_crosstask(source, skipped)
            named += tasks
            segments += found
        elif source.suffix.lower() in tables.SUFFIXES:
            segments += read_label_table(source)
        else:
            skipped.add("neither CrossTask nor a table of labels", source)

    by_task = map_reduce(segments, lambda segment: task_key(segment.task))
    known = {task_key(task.name): task for task in named}
    tasks = []
    for key in known | by_task:
        task = known.get(key) or Task(by_task[key][0].task)
        listed = set(map(label_key, task.labels))
        others = [label for label in _usual_order(by_task.get(key, [])) if label_key(label) not in listed]
        tasks.append(_within_limits(Task(task.name, task.article, (*task.labels, *others)), path))
    return tasks, segments


def segments_by_video(segments: Sequence[Segment]) -> dict[str, list[Segment]]:
    return map_reduce(sorted(segments, key=attrgetter("video_id", "start", "end", "label")), attrgetter("video_id"))
