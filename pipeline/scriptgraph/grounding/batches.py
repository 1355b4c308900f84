"""Grounding any number of videos in bounded memory: a task learns from one batch, which is applied to the rest."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import replace
from typing import Any

from more_itertools import constrained_batches

from scriptgraph.files.digests import digest
from scriptgraph.grounding.aligner.model import TaskModel
from scriptgraph.grounding.labelled import with_chapters
from scriptgraph.grounding.narration import Alignment, ground_more, ground_task, listen
from scriptgraph.heads.linear import shipped_weights
from scriptgraph.params import NarrationParams
from scriptgraph.progress import progress
from scriptgraph.reader.listener import Listener
from scriptgraph.reader.narration import Reading
from scriptgraph.reader.passages import make_passages
from scriptgraph.reader.shortlist import EmbeddedSteps
from scriptgraph.records import Grounding, Library, Video

MAX_PASSAGES, MAX_CELLS = 200_000, 5_000_000  # of one video; cells are its passages times the task's steps
TOO_LONG = f"over the limit of {MAX_PASSAGES:,} passages, or of {MAX_CELLS:,} passages times steps: split the video"
_BATCH = 400  # videos. More teach nothing new.
_BATCH_CELLS = 20_000_000  # about 0.8 GB while a task learns
_VECTOR_CELLS = 80  # a passage's vectors take as much memory as so many steps
_HEARD_CELLS = 5_000_000  # that are embedded and read at once


def start_grounding(
    videos: Sequence[Video],
    steps: EmbeddedSteps,
    listener: Listener,
    pinned: Collection[str] = (),
    held_out: Collection[str] = (),
    known: TaskModel | None = None,
) -> list[Future[Alignment]]:
    """Read the videos, and hand them to the executor. They go by a hash of their ids, so a batch is a fair sample."""
    params, executor, width = listener.params.narration, listener.executor, len(steps.vectors) + _VECTOR_CELLS
    sizes = {video.video_id: len(make_passages(video.cues, params)) for video in videos}
    long = {video for video, size in sizes.items() if size > MAX_PASSAGES or size * len(steps.vectors) > MAX_CELLS}
    dropped = [Grounding(steps.library.task, video, dropped=TOO_LONG) for video in long]

    def in_batches(items: Iterable[Any], most_cells: int) -> Iterator[tuple[Any, ...]]:
        return constrained_batches(items, most_cells, _BATCH, lambda video: sizes[video.video_id] * width, strict=False)

    def usable() -> Iterator[Reading]:
        fitting = [video for video in videos if video.video_id not in long]
        for few in in_batches(progress(sorted(fitting, key=lambda one: digest(one.video_id)), "videos"), _HEARD_CELLS):
            readings, unusable = listen(few, steps, listener, pinned, shipped_weights().skim)
            dropped.extend(unusable)
            yield from readings

    running = [teacher := executor.submit(Alignment, (), known, known)]
    for batch in in_batches(usable(), _BATCH_CELLS):
        taught, ids = replace(teacher.result(), videos=()), {video.video_id for video in batch}
        unseen = {video for video in ids if video in held_out}
        if taught.model and (taught.from_training or unseen == ids):
            running.append(executor.submit(_ground_taught, taught, batch, params, unseen))
        else:
            running.append(teacher := executor.submit(ground_task, steps, batch, params, unseen))
    return [*running, executor.submit(Alignment, tuple(dropped))]


def _ground_taught(
    taught: Alignment, videos: Sequence[Reading], params: NarrationParams, held_out: set[str]
) -> Alignment:
    models = (taught.model if video.video_id in held_out else taught.from_training for video in videos)
    return Alignment(tuple(ground_more(model, video, params) for model, video in zip(models, videos) if model))


def finish_grounding(
    videos: Sequence[Video], library: Library, running: Sequence[Future[Alignment]], listener: Listener
) -> Alignment:
    """A record for each video, and what the task has learned."""
    results = [future.result() for future in running]
    found = {video.video_id: video for result in results for video in result.videos}
    whole = (
        with_chapters(found[one.video_id], one, library, listener.encoder, listener.params.labels) for one in videos
    )
    return Alignment(tuple(whole), next((result.model for result in results[::-1] if result.model), None))
