"""A task's steps from its videos: each video is drafted, and the drafts are merged, beside any list that it has."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import median

import numpy as np
from more_itertools import map_reduce

from scriptgraph.arrays import unit
from scriptgraph.progress import log
from scriptgraph.reader.passages import embed_videos
from scriptgraph.reader.trained import Listener
from scriptgraph.records import MAX_STEPS, Advice, Library, Video
from scriptgraph.steps.drafts import Item, draft_videos
from scriptgraph.steps.findings import DiscoveredStep, Discovery
from scriptgraph.steps.grouping import group_items
from scriptgraph.steps.library import hazards
from scriptgraph.storage.cache import Cache
from scriptgraph.text.amounts import amounts
from scriptgraph.text.words import stem_list, stems

Draft = Sequence[Item]
_HANDY_WORDS = range(100, 1500)  # videos of this length are drafted first
_MAX_COMPARED = 400
_MIN_STEPS = 2
_MAX_WORDS_A_STEP = 400  # a video with fewer steps than that is talk, in which something was done in passing
_MIN_SHARE = 0.2  # of the drafts, for what they have to be kept
_FEW_DRAFTS = 3  # with no more, the fullest is kept whole
_NEAR_SECONDS = 20  # between a caution and the step that it concerns


def _sample(videos: Sequence[Video], task: str, size: int, listener: Listener) -> list[Video]:
    """The videos that are most like the task's name and like each other, whatever order they come in."""
    usable = sorted((video for video in videos if video.cues or video.chapters), key=lambda video: video.video_id)
    spoken = [video for video in usable if len(video.speech.split()) in _HANDY_WORDS and video.cues][:_MAX_COMPARED]
    if len(spoken) <= size:
        return sorted(usable, key=lambda video: video not in spoken)[:size]
    speech = embed_videos(spoken, listener.encoder, listener.params.narration)
    topics = unit(np.array([video.vectors.sum(axis=0, dtype=float) for video in speech]))
    wanted = unit(topics.mean(axis=0)) + listener.encoder([f"How to {task}"])[0]
    return [spoken[at] for at in np.argsort(-topics @ wanted, kind="stable")[:size]]


def _of_kind(kind: str, *drafts: Draft) -> list[Item]:
    return [item for draft in drafts for item in draft if item.kind == kind]


def _videos(group: Iterable[Item]) -> int:
    return len({item.video_id for item in group})


def _step_concerned(caution: Item, steps: Mapping[Item, int]) -> int | None:
    """Of the steps that are said near it, the one that shares the most words with it, and then the nearest."""

    def seconds_from(step: Item) -> float:
        return abs(step.quote.start - caution.quote.start)

    near = [step for step in steps if step.video_id == caution.video_id and seconds_from(step) <= _NEAR_SECONDS]
    near.sort(key=lambda step: (-len(stems(step.text) & stems(caution.text)), seconds_from(step)))
    return steps[near[0]] if near else None


def _advice(
    drafts: Sequence[Draft], steps: Mapping[Item, int], least: float, library: Library, listener: Listener
) -> Iterator[Advice]:
    """`steps` has the id of each drafted step that is kept or listed."""
    for group in group_items(_of_kind("caution", *drafts), (), listener):
        if _videos(group) >= least:
            caution = group[0]
            step = _step_concerned(caution, steps)
            yield Advice(caution.text, _videos(group), caution.video_id, caution.quote, "caution", step)

    # Beside a list, another recipe's things and amounts would mislead.
    listed = stems(" ".join(library.texts))
    for thing, group in map_reduce(_of_kind("need", *drafts), lambda need: stem_list(need.text)[-1]).items():
        if _videos(group) >= least and (thing in listed or not listed):
            need = max(group, key=lambda need: bool(amounts(need.text)) != bool(listed))
            yield Advice(need.text, _videos(group), need.video_id, need.quote, "need")

    stated = [(step, amount, item) for item, step in steps.items() for amount in amounts(item.text)]
    for (step, amount), group in map_reduce(stated, lambda one: one[:2], lambda one: one[2]).items():
        if step >= len(library.steps):
            yield Advice(amount, _videos(group), group[0].video_id, group[0].quote, "amount", step)


def find_steps(
    videos: Sequence[Video], library: Library, listener: Listener, may_add: bool = True, cache: Cache | None = None
) -> Discovery:
    """The steps that the videos say and the library lacks, and what they say beside the steps.

    Args:
        videos: All of the task's. A sample of them is drafted.
        library: It may have no steps. One video's draft is then all of them.
        listener: The networks and the settings.
        may_add: If not, the steps that a list lacks are only reported.
        cache: Keeps each video's draft.
    """
    params = listener.params.discover
    size = params.max_videos // 2 if library.steps else params.max_videos
    sample = _sample(videos, library.task, size, listener)
    drafts = [
        draft
        for video, draft in zip(sample, draft_videos(sample, library.task, listener, cache or Cache()))
        if len(_of_kind("step", draft)) >= max(_MIN_STEPS, len(video.speech.split()) / _MAX_WORDS_A_STEP)
    ]
    step_lists = [_of_kind("step", draft) for draft in drafts]
    places = {step: (at + 0.5) / len(own) for own in step_lists for at, step in enumerate(own)}
    groups = group_items(list(places), library.texts, listener)

    least = max(2, _MIN_SHARE * len(drafts))
    are_few = len(drafts) <= _FEW_DRAFTS
    fullest = set(max(step_lists, key=len, default=()) if are_few and not library.steps else ())
    found = [group for group in groups[len(library.steps) :] if _videos(group) >= least or fullest.intersection(group)]
    if len(found) < _MIN_STEPS and not library.steps:
        fault = "its videos share too few steps" if drafts else "no instructions in English are given"
        return Discovery(problem=f"{fault}, so there is no draft. Add a video that teaches it, or give the steps")

    def position(group: Draft) -> float:
        return round(median(places[step] for step in group), 4)

    found.sort(key=_videos, reverse=True)
    most = min(params.max_steps if len(drafts) > 1 else MAX_STEPS, MAX_STEPS - len(library.steps))
    if cut := "; ".join(group[0].text for group in found[most:]):
        log.warning("discover.max_steps leaves out these steps: %s", cut)
    kept = sorted(found[:most], key=position)
    steps = tuple(
        DiscoveredStep(own[0].text, _videos(own), position(own), own[0].video_id, own[0].quote) for own in kept
    )
    is_reported = bool(library.steps) and not (may_add and params.add_to_articles)
    numbered = enumerate(groups[: len(library.steps)] + ([] if is_reported else kept))
    ids = {step: number for number, group in numbered for step in group}
    advice = tuple(_advice(drafts, ids, 1 if are_few else least, library, listener))
    if is_reported:
        return Discovery(lacking=steps, advice=advice)
    conflicts = hazards([*library.texts, *(step.text for step in steps)], listener.params.library.never_together)
    return Discovery(steps, conflicts=tuple(sorted(conflicts)), advice=advice)
