"""Labelled videos: the CrossTask release as a zip file or a folder, tables, and JSON annotations."""

import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from statistics import mean
from typing import Any
from urllib.parse import unquote

from more_itertools import grouper, map_reduce

from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs.files import Skipped, as_text, files_in, read_json, read_text, suffix_of
from scriptgraph.inputs.pathsets import own_article
from scriptgraph.inputs.tables import SUFFIXES, Row, read_rows, spans
from scriptgraph.inputs.tracks import on_youtube
from scriptgraph.records import MAX_TASK_NAME, Segment, Task
from scriptgraph.text.titles import task_key
from scriptgraph.text.words import one_line

TASKS = "tasks_primary.txt"
_USED = rf"\b(?:{TASKS}|annotations\W[^./\\][^/\\]*\.csv)$"


def _files(path: Path) -> dict[str, str]:
    """The text of each file of the release that is used, by its name."""
    try:
        files: list[Any] = files_in(path)
        if not path.is_dir():
            archive = zipfile.ZipFile(path)
            files = [zipfile.Path(archive, name) for name in archive.namelist()]
        return {file.name: read_text(file) for file in files if re.search(_USED, str(file))}
    except (zipfile.BadZipFile, zlib.error) as error:
        raise ScriptgraphError(f"{path}: not a whole CrossTask zip file ({error}). Fetch it again.") from None


def _tasks(text: str, where: str) -> Iterator[tuple[str, Task]]:
    for task_id, name, url, count, steps in grouper(filter(None, map(str.strip, text.split("\n"))), 5, fillvalue=""):
        labels = tuple(map(str.strip, steps.split(",")))
        if count != str(len(labels)) or not all(labels):
            raise ScriptgraphError(
                f"{where}, task {task_id[:40]!r}: a task is five lines: id, name, URL, step count, steps. Correct it."
            )
        yield task_id, Task(name, unquote(Path(url).name).replace("-", " "), labels)


def _segments(text: str, task: Task, video_id: str, where: str) -> Iterator[Segment]:
    for number, line in enumerate(text.replace('"', "").split("\n"), 1):
        if re.fullmatch(r"(?i)\W*(?:step.*)?", line):  # empty, or a header
            continue
        found = re.fullmatch(r" *(?P<step>\d{1,4}) *([,;\t])(?P<start>.+?)\2(?P<end>(?:(?!\2).)+)\W*", line)
        if not found or not 1 <= int(found["step"]) <= len(task.labels):
            raise ScriptgraphError(
                f"{where}, line {number}: expected step,start,end with a step from 1 to {len(task.labels)}. Correct it."
            )
        span = Row(found.groupdict(), f"{where}, line {number}", found[2]).span()
        yield Segment(task.name, video_id, *span, task.labels[int(found["step"]) - 1], on_youtube(video_id))


def read_crosstask(path: Path, skipped: Skipped) -> tuple[list[Task], list[Segment]]:
    files = _files(path)
    if TASKS not in files:
        raise ScriptgraphError(f"{path}: no {TASKS} in it. Give the CrossTask release.")
    tasks = dict(_tasks(files.pop(TASKS), f"{path}, {TASKS}"))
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
    """Equal for the spellings of one label."""
    return one_line(label).casefold().rstrip(".")


def _read_table(path: Path, task: str) -> Iterator[Segment]:
    columns = "video", "start", "end", "label"
    rows = list(read_rows(path, columns if task else (*columns, "task")))
    for row, span in zip(rows, spans(rows)):
        name = row.required("task") if "task" in row.cells else task
        yield Segment(one_line(name), row.required("video"), *span, one_line(row.required("label")))


def _read_database(path: Path, task: str) -> Iterator[Segment]:
    """The layout of COIN, YouCook2 and ActivityNet."""
    try:
        for video_id, video in read_json(path)["database"].items():
            name = as_text(video.get("class") or video.get("recipe_type") or task or path.stem)
            name = re.sub(r"(?<=[A-Za-z])(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])", " ", name)  # COIN's are as `FixAFlat`
            for one in video.get("annotation") or video.get("annotations", ()):
                start, end = map(str, one["segment"])
                label = one_line(one.get("label") or one["sentence"])
                row = Row({"start": start, "end": end, "label": label}, f"{path}, video {video_id}")
                yield Segment(one_line(name), video_id, *row.span(), row.required("label"), on_youtube(video_id))
    except (LookupError, AttributeError, TypeError, ValueError):
        raise ScriptgraphError(
            f"{path}: labels in JSON need a `database` of videos, whose `annotation`s each have a `segment` and a "
            "`label`. Correct it, or save the labels as CSV."
        ) from None


def _usual_order(segments: list[Segment]) -> list[str]:
    """The labels' keys, by their mean place in the videos."""
    places = defaultdict(list)
    for video in segments_by_video(segments).values():
        for place, segment in enumerate(video):
            places[label_key(segment.label)].append((place + 0.5) / len(video))
    return sorted(places, key=lambda label: (mean(places[label]), label))


def read_labelled(path: Path, skipped: Skipped, default_task: str = "") -> tuple[list[Task], list[Segment]]:
    """The tasks, each with all of its labels, and the segments. Spellings of one task or label are one.

    Args:
        path: A table, a JSON file of annotations, the CrossTask release, or a folder of those.
        skipped: Counts the other files.
        default_task: The task of a file that names none. Without it, a table needs a `task` column.
    """
    files = files_in(path, skipped)
    releases = [file.parent for file in files if file.name == TASKS]
    known: dict[str, Task] = {}
    segments: list[Segment] = []
    for source in releases + [file for file in files if not any(map(file.is_relative_to, releases))]:
        suffix = suffix_of(source)
        if source.is_dir() or suffix == ".zip":
            tasks, found = read_crosstask(source, skipped)
            known |= {task_key(task.name): task for task in tasks}
            segments += found
        elif suffix in SUFFIXES:
            segments += _read_table(source, default_task)
        elif suffix == ".json":
            segments += _read_database(source, default_task)
        elif source == path or suffix in ".xlsx .xls .ods .eaf".split():
            raise ScriptgraphError(f"{source}: scriptgraph does not read labels in this format. Save them as CSV.")
        else:
            skipped.add("neither CrossTask nor a table of labels", source)

    for key, own in map_reduce(segments, lambda segment: task_key(segment.task)).items():
        task = known.get(key) or Task(own[0].task)
        where = f"{path}, task {task.name[:40]!r}"
        if len(task.name) > MAX_TASK_NAME:
            raise ScriptgraphError(f"{where}: its name is over the limit of {MAX_TASK_NAME} characters. Shorten it.")
        spelled = {label_key(segment.label): segment.label for segment in reversed(own)}
        others = [spelled[label] for label in _usual_order(own) if label not in map(label_key, task.labels)]
        known[key] = replace(task, labels=own_article([*task.labels, *others], where).steps)
    return list(known.values()), segments


def segments_by_video(segments: Sequence[Segment]) -> dict[str, list[Segment]]:
    return map_reduce(sorted(segments, key=attrgetter("video_id", "start", "end", "label")), attrgetter("video_id"))
