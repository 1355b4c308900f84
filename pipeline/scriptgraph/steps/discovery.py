"""A task's steps from its videos: each video is drafted, and the drafts are merged, beside any list that it has."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import median
from typing import Any

import numpy as np
from more_itertools import map_reduce, unique_everseen

from scriptgraph.arrays import unit
from scriptgraph.progress import log
from scriptgraph.reader.listener import Listener
from scriptgraph.reader.passages import embed_videos
from scriptgraph.records import MAX_STEPS, Advice, Library, Video
from scriptgraph.steps.drafts import MIN_STEPS, Item, draft_videos
from scriptgraph.steps.findings import DiscoveredStep, Discovery
from scriptgraph.steps.grouping import group_items, listed_as
from scriptgraph.steps.library import hazards
from scriptgraph.steps.wordings import merged_ids
from scriptgraph.storage.cache import Cache
from scriptgraph.text.amounts import amounts
from scriptgraph.text.words import stem_list, stems

Draft = Sequence[Item]
_HANDY_WORDS = range(100, 1500)  # videos of this length are drafted first
_MAX_COMPARED = 400
_VIDEOS_BESIDE_A_LIST = 4  # they only suggest steps, which grounding then counts in all the videos
_LENGTH_RATIO = 1.3  # of the merged steps to a usual draft's
_MIN_NEED_SHARE = 0.25  # of the drafts
_LISTED_SHARE = 1 / 3  # of a step's wordings say a listed step, if it is one
# the likeness from which wordings are one
_AS_ONE_STEP = 0.38
_AS_ONE_CAUTION = 0.8
_FEW_DRAFTS = 3  # with no more, the fullest is kept whole, and so is every need and caution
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


def _advice(kind: Any, text: str, group: Draft, step: int | None = None) -> Advice:
    return Advice(text, _videos(group), group[0].video_id, group[0].quote, kind, step)


def _needs(drafts: Sequence[Draft], least: float) -> Iterator[Advice]:
    """Those that end in one word are one thing, which goes by its shortest name with an amount."""
    for group in map_reduce(_of_kind("need", *drafts), lambda need: stem_list(need.text)[-1]).values():
        group.sort(key=lambda need: (not amounts(need.text), len(need.text)))
        if _videos(group) >= least:
            yield _advice("need", group[0].text, group)


def _amounts(group: Draft, step: int) -> Iterator[Advice]:
    """Those of the step's own wording, and those that several videos give."""
    for amount in unique_everseen(amount for item in group for amount in amounts(item.text)):
        stating = [item for item in group if amount in amounts(item.text)]
        if stating[0] == group[0] or _videos(stating) > 1:
            yield _advice("amount", amount, stating, step)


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
    listed = library.texts
    size = min(params.max_videos, _VIDEOS_BESIDE_A_LIST) if listed else params.max_videos
    sample = _sample(videos, library.task, size, listener)
    drafts = draft_videos(sample, library.task, listener, cache or Cache())
    step_lists = [_of_kind("step", draft) for draft in drafts]
    places = {step: (at + 0.5) / len(own) for own in step_lists for at, step in enumerate(own)}
    ids = listed_as(list(places), listed, listener)

    groups = group_items(places, _AS_ONE_STEP, listener)
    groups = [group for group in groups if len(ids.keys() & group) < _LISTED_SHARE * len(group)]
    groups.sort(key=_videos, reverse=True)
    least = 2 if len(drafts) > _FEW_DRAFTS else 1
    if least == 1 and not listed:
        fullest = set(max(step_lists, key=len, default=()))
        found = [group for group in groups if _videos(group) > 1 or fullest.intersection(group)]
    else:
        usual_length = median(list(map(len, step_lists)) or [0])
        found = [group for group in groups[: round(_LENGTH_RATIO * usual_length)] if _videos(group) > 1]
    if len(drafts) > 1 and found:  # videos do one action at different places, which has kept its wordings apart
        texts = [group[0].text for group in found]
        same = merged_ids(texts, texts, listener.encoder, listener.params.library)
        found = [found[same.index(step)] for step in dict.fromkeys(same)]
    if len(found) < MIN_STEPS and not listed:
        fault = "its videos share too few steps" if drafts else "no instructions in English are given"
        return Discovery(problem=f"{fault}, so there is no draft. Add a video that teaches it, or give the steps")

    most = min(params.max_steps if len(drafts) > 1 else MAX_STEPS, MAX_STEPS - len(listed))
    if cut := "; ".join(group[0].text for group in found[most:]):
        log.warning("discover.max_steps leaves out these steps: %s", cut)
    kept = sorted(found[:most], key=lambda group: median(map(places.__getitem__, group)))
    steps = tuple(DiscoveredStep(own[0].text, _videos(own), own[0].video_id, own[0].quote) for own in kept)

    advice: list[Advice] = []
    if not listed:  # beside a list, another recipe's things and amounts would mislead
        advice += _needs(drafts, max(least, _MIN_NEED_SHARE * len(drafts)))
        for number, group in enumerate(kept):
            ids |= dict.fromkeys(group, number)
            advice += _amounts(group, number)
    for group in group_items(dict.fromkeys(_of_kind("caution", *drafts), 0), _AS_ONE_CAUTION, listener):
        if _videos(group) >= least:
            advice.append(_advice("caution", group[0].text, group, _step_concerned(group[0], ids)))

    if listed and not (may_add and params.add_to_articles):
        return Discovery(lacking=steps, advice=tuple(advice))
    conflicts = hazards([*listed, *(step.text for step in steps)], listener.params.library.never_together)
    return Discovery(steps, conflicts=tuple(sorted(conflicts)), advice=tuple(advice))
