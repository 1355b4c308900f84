"""Labelled videos: CrossTask, and plain tables of task, video, start, end and label."""

from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter
from pathlib import Path
from statistics import mean

from more_itertools import map_reduce

from scriptgraph.errors import ScriptgraphError
from scriptgraph.records import (
    MAX_STEP_LENGTH,
    MAX_STEPS,
    MAX_TASK_NAME,
    Segment,
    Task,
)
from scriptgraph.sources import crosstask, tables
from scriptgraph.sources.opening import Skipped, files_in
from scriptgraph.text.titles import task_key
from scriptgraph.text.words import one_line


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
    releases = [file.parent for file in files if file.name == crosstask.TASKS]
    named: list[Task] = []
    segments: list[Segment] = []
    for source in releases + [file for file in files if not any(file.is_relative_to(folder) for folder in releases)]:
        if source.is_dir() or source.suffix.lower() == ".zip":
            tasks, found = crosstask.read_crosstask(source, skipped)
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
