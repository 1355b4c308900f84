"""Builds the evaluation data that public releases give. docs/data-sets.md says which figures that covers."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Annotated

import typer
from scipy.optimize import linear_sum_assignment

from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs.captions import read_captions
from scriptgraph.inputs.files import Skipped
from scriptgraph.inputs.pathsets import read_pathsets
from scriptgraph.inputs.segments import read_labelled, segments_by_video
from scriptgraph.records import PathSet, Segment, Task, Video
from scriptgraph.storage.disk import to_json, write_json, write_text
from scriptgraph.text.titles import slugs
from scriptgraph.text.words import stems

_TRAIN_SHARE = 0.4
_NARRATED = ("Change a Tire", "Make French Toast")


def named(released: Sequence[PathSet], tasks: Sequence[Task]) -> list[PathSet]:
    """The paper's files name no tasks. Each gets the name of the CrossTask task with the likest list of labels."""

    def likeness(one: PathSet, task: Task) -> float:
        ours = stems(" ".join(one.steps))
        theirs = stems(" ".join(task.labels))
        return (len(one.steps) == len(task.labels)) + len(ours & theirs) / len(ours | theirs)

    rows, columns = linear_sum_assignment([[likeness(one, task) for task in tasks] for one in released], maximize=True)
    return [replace(released[row], task=tasks[column].name) for row, column in zip(rows, columns)]


def split(task: PathSet) -> tuple[PathSet, PathSet]:
    """For training and for testing. The ids are shuffled, since the released ones give the usual order away."""
    random = Random(task.task)
    size = len(task.steps)
    new_id = random.sample(range(size), size)
    steps = tuple(task.steps[new_id.index(step)] for step in range(size))
    paths = [tuple(new_id[step] for step in path) for path in random.sample(task.paths, len(task.paths))]
    cut = round(_TRAIN_SHARE * len(paths))
    whole = PathSet(task.task, steps, linear=(tuple(new_id),))
    return replace(whole, paths=tuple(paths[:cut])), replace(whole, paths=tuple(paths[cut:]))


def write_narration(
    folder: Path, steps: Sequence[str], task: Task, segments: Sequence[Segment], videos: dict[str, Video]
) -> int:
    """The task's videos that have both captions and labels. The paper has a step for each label, in their order."""
    if len(steps) != len(task.labels):
        raise ScriptgraphError(f"{task.name}: the paper's steps do not match CrossTask's labels. Check both files.")
    labelled = segments_by_video([one for one in segments if one.task == task.name and one.video_id in videos])
    truth = {
        video: [[task.labels.index(one.label), one.start, one.end] for one in own] for video, own in labelled.items()
    }
    captions = {
        video: {name: [getattr(cue, name) for cue in videos[video].cues] for name in ("start", "end", "text")}
        for video in truth
    }
    if truth:
        write_text(folder / "steps.txt", "\n".join(steps) + "\n")
        write_json(folder / "truth.json", truth)
        write_text(folder / "raw_caption.json", json.dumps(captions))
    return len(truth)


def build(
    out: Annotated[Path, typer.Argument(help="The folder that SCRIPTGRAPH_EVALUATION is to name.")],
    crosstask: Annotated[Path, typer.Option(help="The CrossTask release, as a zip or a folder.")],
    sequences: Annotated[Path, typer.Option(help="The paper's *input_sequences.json, with its output file beside it.")],
    captions: Annotated[list[Path] | None, typer.Option(help="Captions of CrossTask's videos, by video id.")] = None,
) -> None:
    """Write data/paths/crosstask.*, and with --captions, data/narration/."""
    skipped = Skipped()
    tasks, segments = read_labelled(crosstask, skipped)
    released = {task.task: task for task in named(read_pathsets(sequences, skipped), tasks)}
    for side, parts in zip(("train", "test"), zip(*map(split, released.values()))):
        lines = (to_json(part) + "\n" for part in parts if part.paths)
        write_text(out / f"data/paths/crosstask.{side}.jsonl", "".join(lines))
        print(f"{sum(len(part.paths) for part in parts)} {side} paths of {len(parts)} tasks")
    videos = {video.video_id: video for video in read_captions(captions or [], skipped) if video.cues}
    for task in tasks:
        if videos and task.name in _NARRATED:
            folder = out / "data/narration" / slugs([task.name])[task.name]
            print(f"{write_narration(folder, released[task.name].steps, task, segments, videos)} videos of {task.name}")
    skipped.report()


if __name__ == "__main__":
    try:
        typer.run(build)
    except ScriptgraphError as error:
        raise SystemExit(f"error: {error}") from None
