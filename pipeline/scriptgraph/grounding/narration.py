"""Grounding a task's narrated videos in bounded memory: it learns from one batch, which is applied to the rest."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from more_itertools import constrained_batches, partition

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
from scriptgraph.reader.listener import Listener
from scriptgraph.reader.passages import Speech, embed_videos, make_passages
from scriptgraph.reader.shortlist import EmbeddedSteps, Reading, embed_steps, read_speech
from scriptgraph.records import (
    MAX_CELLS,
    MAX_PASSAGES,
    NO_SPEECH,
    OFF_TOPIC,
    TOO_LONG,
    Grounding,
    Library,
    Mention,
    Video,
    by_video,
)
from scriptgraph.storage.cache import digest

_TOPIC_STEPS = 5  # a video is judged by the steps that it fits best, so that one method of several is enough
_BATCH = 400  # videos. More teach nothing new.
_BATCH_CELLS = 20_000_000  # about 0.8 GB while a task learns
_VECTOR_CELLS = 80  # a passage's vectors take as much memory as so many steps
_HEARD_CELLS = 5_000_000  # that are embedded and read at once


@dataclass(frozen=True, slots=True)
class Alignment:
    videos: tuple[Grounding, ...]
    model: TaskModel | None = None  # the paper's rule learns nothing


def topic_similarity(video: Speech, steps: EmbeddedSteps) -> float:
    best = steps.scale.likeness(in_context(video.vectors) @ steps.vectors.T).max(axis=0)
    return float(np.sort(best)[-_TOPIC_STEPS:].mean())


def unusable(video: Speech, steps: EmbeddedSteps, params: NarrationParams, pinned: bool) -> str:
    """Why the video is not aligned, if it is not."""
    if not video.passages:
        return NO_SPEECH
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
    task = steps.library.task
    texts = steps.library.texts
    max_passages = min(MAX_PASSAGES, MAX_CELLS // len(texts))
    fitting, long = partition(lambda video: len(make_passages(video.cues, params)) > max_passages, videos)
    dropped = [Grounding(task, video.video_id, dropped=TOO_LONG) for video in long]
    usable = []
    for video in embed_videos(list(fitting), listener.encoder, params):
        # A language model judges the topic for itself.
        if reason := unusable(video, steps, params, video.video_id in pinned or listener.chat_reads):
            dropped.append(Grounding(task, video.video_id, dropped=reason))
        elif shares_few_words(video, texts) and in_another_language(video, texts):
            usable.append(glossed(video, texts, steps.scale, listener.encoder))
        else:
            usable.append(video)
    if params.method == "paper" and voice is Voice.NARRATOR:
        return [Reading(video, np.zeros(0), Verdicts(np.zeros(0), np.zeros(0))) for video in usable], dropped
    readings = []
    for reading in read_speech(usable, steps, listener.chosen_reader, voice):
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
    model: TaskModel | None = None,
) -> Alignment:
    """A record for each video that has been read.

    Args:
        steps: That they were read against.
        videos: What the reader made of each.
        params: The method and its thresholds.
        weights: The heads, if not those that are shipped.
        model: What the task has learned, with which each is aligned alone. Without it, the task learns from them.
    """
    if params.method == "paper" or not videos:
        return Alignment(tuple(_by_the_papers_rule(video.speech, steps, params) for video in videos))
    weights = weights or shipped_weights()
    if model:
        emitted = (Emissions(video, model.background, weights) for video in videos)
        aligned = ((one, infer(one, model.statistics, model.order_prior, weights)) for one in emitted)
    else:
        by_hash = sorted(videos, key=lambda video: digest(video.video_id))
        background = fit_background(steps.library, steps.vectors, steps.scale, [video.speech for video in by_hash])
        aligner = Aligner(background, [Emissions(video, background, weights) for video in by_hash], weights)
        model = aligner.fit()
        aligned = ((one, posterior) for one, posterior, _ in aligner.e_step())
    found = {one.speech.video_id: _claims(one, posterior, weights, params) for one, posterior in aligned}
    return Alignment(tuple(found[video.video_id] for video in videos), model)


def align_videos(
    videos: Sequence[Video], known: Library | TaskModel, listener: Listener, pinned: Collection[str] = ()
) -> Alignment:
    """A record for each video, in their order, and what the task has learned.

    The videos go by a hash of their ids, so that the batch that the task learns from is a fair sample.

    Args:
        videos: With their cues and chapters.
        known: A list of steps, on which they are aligned together, or what a task has learned, to align each alone.
        listener: The networks and the settings.
        pinned: The ids of the videos that are kept whatever they seem to be about.
    """
    if isinstance(known, TaskModel):
        steps = EmbeddedSteps(known.background.library, known.background.steps, known.background.scale)
    else:
        steps = embed_steps(known, listener.encoder)
    model = known if isinstance(known, TaskModel) else None
    library = steps.library
    params = listener.params.narration
    sizes = {video.video_id: len(make_passages(video.cues, params)) for video in videos}
    found: list[Grounding] = []

    def in_batches(items: Iterable[Any], max_cells: int) -> Iterator[tuple[Any, ...]]:
        width = len(library.steps) + _VECTOR_CELLS
        return constrained_batches(items, max_cells, _BATCH, lambda video: sizes[video.video_id] * width, strict=False)

    def usable() -> Iterator[Reading]:
        for few in in_batches(progress(sorted(videos, key=lambda one: digest(one.video_id)), "videos"), _HEARD_CELLS):
            readings, dropped = listen(few, steps, listener, pinned)
            found.extend(dropped)
            yield from readings

    running = []
    for batch in in_batches(usable(), _BATCH_CELLS):
        running.append(listener.executor.submit(ground_task, steps, batch, params, model=model))
        model = model or running[0].result().model
    found.extend(video for future in running for video in future.result().videos)
    by_id = by_video(found)
    labels = listener.params.labels
    whole = (with_chapters(by_id[one.video_id], one, library, listener.encoder, labels) for one in videos)
    return Alignment(tuple(whole), model)
