"""`scriptgraph score`: how well each reader hears the steps that a user has labelled."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from more_itertools import flatten, map_reduce

from scriptgraph.errors import ScriptgraphError
from scriptgraph.evaluation.accuracy import narration_scores
from scriptgraph.grounding.given_videos import open_videos
from scriptgraph.grounding.labelled_videos import ground_labelled
from scriptgraph.grounding.narration import align_videos
from scriptgraph.inputs.files import Skipped
from scriptgraph.inputs.segments import read_labelled
from scriptgraph.params import Params
from scriptgraph.progress import log
from scriptgraph.reader.listener import Listener
from scriptgraph.records import Grounding, LabelUse, Segment, Task, Video
from scriptgraph.steps.library import library_of_steps
from scriptgraph.text.titles import task_key

Pairs = list[tuple[Grounding, Grounding]]  # a video as it was heard, and as it was labelled


def _pairs(task: Task, segments: Sequence[Segment], videos: dict[str, Video], listener: Listener) -> Pairs:
    uses = [LabelUse(label, step, 1, "") for step, label in enumerate(task.labels)]
    labelled = ground_labelled(task.name, uses, segments)
    library = library_of_steps(task.name, task.labels, listener.params.library)
    return list(zip(align_videos([videos[one.video_id] for one in labelled], library, listener).videos, labelled))


def _row(reader: str, pairs: Pairs) -> dict[str, object]:
    scores = narration_scores(pairs)
    return {"reader": reader} | {name: scores[name] for name in ("videos", "precision", "recall", "step_f1")}


def score_readers(labels: Path, paths: Sequence[Path], params: Params) -> Iterator[dict[str, object]]:
    """A row for each reader, and one for its control: each video gets the mentions of another of its task."""
    skipped = Skipped()
    tasks, segments = read_labelled(labels, skipped)
    skipped.report()
    with open_videos(paths, params) as (given, listener):
        # Chapters would stand in for the reader.
        videos = {video.video_id: replace(video, chapters=()) for video in given if video.timed and video.cues}
        usable = [segment for segment in segments if segment.video_id in videos]
        if not usable:
            raise ScriptgraphError(f"{labels}: none of its videos has timed speech among those given. Check the ids.")
        if lacking := sorted({segment.video_id for segment in segments} - videos.keys()):
            log.warning(
                "%d labelled videos have no timed speech, and are left out (first %s)", len(lacking), lacking[0]
            )
        by_task = map_reduce(usable, lambda segment: task_key(segment.task))
        named = {task_key(task.name): task for task in tasks}
        readers = {"trained": replace(listener, chat=None)}
        if listener.chat_reads:
            readers[f"llm: {params.llm.model}"] = listener
        for name, own in readers.items():
            began = time.monotonic()
            found = [_pairs(named[key], segments, videos, own) for key, segments in by_task.items()]
            yield _row(name, list(flatten(found))) | {"seconds": round(time.monotonic() - began, 1)}
            traded = [(pairs[at - 1][0], pairs[at][1]) for pairs in found for at in range(len(pairs))]
            yield _row(f"{name}, with another video's mentions", traded)
