"""Grounding a task's narrated videos in bounded memory: it learns from one batch, which is applied to the rest."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

import numpy as np
from more_itertools import constrained_batches

from scriptgraph.arrays import in_context
from scriptgraph.grounding.aligner.emissions import Emissions, fit_background
from scriptgraph.grounding.aligner.posterior import Posterior, infer
from scriptgraph.grounding.aligner.task_model import Aligner, TaskModel
from scriptgraph.grounding.aligner.verdicts import find_denials, find_mentions
from scriptgraph.grounding.labelled_videos import with_chapters
from scriptgraph.networks.heads import Weights, shipped_weights
from scriptgraph.params import NarrationParams
from scriptgraph.progress import progress
from scriptgraph.reader.interface import Verdicts, Voice
from scriptgraph.reader.languages import OTHER_LANGUAGE, glossed, in_another_language, shares_few_words
from scriptgraph.reader.passages import Speech, embed_videos, make_passages
from scriptgraph.reader.shortlist import EmbeddedSteps, Reading, read_speech
from scriptgraph.reader.trained import Listener
from scriptgraph.records import MAX_CELLS, MAX_PASSAGES, OFF_TOPIC, TOO_LONG, Grounding, Library, Mention, Video
from scriptgraph.storage.cache import digest

_TOPIC_STEPS = 5  # a video is judged by the steps that it fits best, so that one method of several is enough


@dataclass(frozen=True, slots=True)
class Alignment:
    videos: tuple[Grounding, ...]
    model: TaskModel | None = None  # the paper's rule learns nothing


def topic_similarity(video: Speech, steps: EmbeddedSteps) -> float:
    best = steps.scale.likeness(in_context(video.vectors) @ steps.vectors.T).max(axis=0)
    return float(np.sort(best)[-_TOPIC_STEPS:].mean())


def is_too_long(passages: int, steps: int) -> bool:
    return passages > MAX_PASSAGES or passages * steps > MAX_CELLS


def unusable(video: Speech, steps: EmbeddedSteps, params: NarrationParams, pinned: bool) -> str:
    """Why the video is not aligned, if it is not."""
    if not video.passages:
        return "no speech"
    judged = params.method == "joint" and not pinned
    if not judged or topic_similarity(video, steps) >= params.topic_similarity:
        return ""
    return OTHER_LANGUAGE if in_another_language(video, steps.library.texts) else OFF_TOPIC


def listen(
    videos: Sequence[Video],
    steps: EmbeddedSteps,
    listener: Listener,
    pinned: Collection[str],
    voice: Voice = Voice.NARRATOR,
) -> tuple[list[Reading], list[Grounding]]:
    """What the reader makes of each video that is of use, and a record for each of the others.

    Args:
        videos: With their cues.
        steps: To read them against.
        listener: The networks and the settings.
        pinned: The ids of the videos that are read whatever they seem to be about.
        voice: Who speaks in them.
    """
    params = listener.params.narration
    reader = listener.chosen_reader
    task = steps.library.task
    texts = steps.library.texts
    usable = []
    dropped = []
    for video in embed_videos(videos, listener.encoder, params):
        # A language model judges the topic for itself.
        if reason := unusable(video, steps, params, video.video_id in pinned or reader is not listener.reader):
            dropped.append(Grounding(task, video.video_id, dropped=reason))
        elif shares_few_words(video, texts) and in_another_language(video, texts):
            usable.append(glossed(video, texts, steps.scale, listener.encoder))
        else:
            usable.append(video)
    if params.method == "paper" and voice is Voice.NARRATOR:
        return [Reading(video, np.zeros(0), Verdicts(np.zeros(0), np.zeros(0))) for video in usable], dropped
    readings = []
    for reading in read_speech(usable, steps, reader, shipped_weights().skim, voice):
        if reading.verdicts.on_topic or reading.video_id in pinned:
            readings.append(reading)
        else:
            dropped.append(Grounding(task, reading.video_id, dropped=OFF_TOPIC))
    return readings, dropped


def _claims(emissions: Emissions, posterior: Posterior, weights: Weights, params: NarrationParams) -> Grounding:
    mentions, candidates = map(tuple, find_mentions(emissions, posterior, weights, params))
    denials = tuple(find_denials(emissions, params))
    task = emissions.background.library.task
    video = emissions.speech.video_id
    return Grounding(task, video, mentions, denials=denials, candidates=candidates).marked_if_silent()


def _align_together(
    steps: EmbeddedSteps, videos: Sequence[Reading], weights: Weights, params: NarrationParams
) -> tuple[TaskModel, dict[str, Grounding]]:
    videos = sorted(videos, key=lambda video: digest(video.video_id))
    background = fit_background(steps.library, steps.vectors, steps.scale, [video.speech for video in videos])
    aligner = Aligner(background, [Emissions(video, background, weights) for video in videos], weights)
    model = aligner.fit()
    found = (_claims(emissions, posterior, weights, params) for emissions, posterior, _ in aligner.e_step())
    return model, {video.video_id: video for video in found}


def _by_the_papers_rule(video: Speech, steps: EmbeddedSteps, params: NarrationParams) -> Grounding:
    """Each window goes to its nearest step."""
    mentions = [
        Mention(int(row.argmax()), window.start, window.end, round(float(row.max()), 3), window.text)
        for window, row in zip(video.passages, video.vectors @ steps.vectors.T)
        if row.max() >= params.k3
    ]
    return Grounding(steps.library.task, video.video_id, tuple(mentions)).marked_if_silent()


def ground_task(
    steps: EmbeddedSteps,
    videos: Sequence[Reading],
    params: NarrationParams,
    weights: Weights | None = None,
) -> Alignment:
    """A record for each video, and what the task learns from them together."""
    if params.method == "paper" or not videos:
        return Alignment(tuple(_by_the_papers_rule(video.speech, steps, params) for video in videos))
    weights = weights or shipped_weights()
    model, found = _align_together(steps, videos, weights, params)
    return Alignment(tuple(found[video.video_id] for video in videos), model)


def ground_more(model: TaskModel, video: Reading, params: NarrationParams, weights: Weights | None = None) -> Grounding:
    """One video alone, with what a task has learned."""
    weights = weights or shipped_weights()
    emissions = Emissions(video, model.background, weights)
    posterior = infer(emissions, model.statistics, model.order_prior, weights)
    return _claims(emissions, posterior, weights, params)


_BATCH = 400  # videos. More teach nothing new.
_BATCH_CELLS = 20_000_000  # about 0.8 GB while a task learns
_VECTOR_CELLS = 80  # a passage's vectors take as much memory as so many steps
_HEARD_CELLS = 5_000_000  # that are embedded and read at once


def start_grounding(
    videos: Sequence[Video],
    steps: EmbeddedSteps,
    listener: Listener,
    pinned: Collection[str] = (),
    known: TaskModel | None = None,
) -> list[Future[Alignment]]:
    """Read the videos, and hand them to the executor. They go by a hash of their ids, so a batch is a fair sample."""
    params = listener.params.narration
    executor = listener.executor
    width = len(steps.vectors) + _VECTOR_CELLS
    sizes = {video.video_id: len(make_passages(video.cues, params)) for video in videos}
    long = {video for video, size in sizes.items() if is_too_long(size, len(steps.vectors))}
    dropped = [Grounding(steps.library.task, video, dropped=TOO_LONG) for video in long]

    def in_batches(items: Iterable[Any], most_cells: int) -> Iterator[tuple[Any, ...]]:
        return constrained_batches(items, most_cells, _BATCH, lambda video: sizes[video.video_id] * width, strict=False)

    def usable() -> Iterator[Reading]:
        fitting = [video for video in videos if video.video_id not in long]
        for few in in_batches(progress(sorted(fitting, key=lambda one: digest(one.video_id)), "videos"), _HEARD_CELLS):
            readings, unusable = listen(few, steps, listener, pinned)
            dropped.extend(unusable)
            yield from readings

    running = [teacher := executor.submit(Alignment, (), known)]
    for batch in in_batches(usable(), _BATCH_CELLS):
        if model := teacher.result().model:
            running.append(executor.submit(_ground_taught, model, batch, params))
        else:
            running.append(teacher := executor.submit(ground_task, steps, batch, params))
    return [*running, executor.submit(Alignment, tuple(dropped))]


def _ground_taught(model: TaskModel, videos: Sequence[Reading], params: NarrationParams) -> Alignment:
    return Alignment(tuple(ground_more(model, video, params) for video in videos))


def finish_grounding(
    videos: Sequence[Video], library: Library, running: Sequence[Future[Alignment]], listener: Listener
) -> Alignment:
    """A record for each video, and what the task has learned."""
    results = [future.result() for future in running]
    found = {video.video_id: video for result in results for video in result.videos}
    embed = listener.encoder
    params = listener.params.labels
    whole = (with_chapters(found[one.video_id], one, library, embed, params) for one in videos)
    return Alignment(tuple(whole), next((result.model for result in results[::-1] if result.model), None))
