"""Discovery for one task: from its chapters or its narration, beside whatever steps it has already."""

from collections import Counter
from collections.abc import Sequence
from statistics import median

from scriptgraph.errors import ScriptgraphError
from scriptgraph.files.digests import digest
from scriptgraph.params import Params
from scriptgraph.reader.narration import embed_videos
from scriptgraph.records import MAX_STEPS, Video
from scriptgraph.steps.actions import discover_steps
from scriptgraph.steps.findings import Found
from scriptgraph.text.vectors.encoder import Embed, Encoder
from scriptgraph.text.vectors.scale import measure_scale
from scriptgraph.text.words import contradicts, stems

_MOST_VIDEOS = 400
_FEWEST_STEPS = 2
_KNOWN = 0.65  # a step this like one of the list is that step


class NothingFound(ScriptgraphError):
    """The videos give no steps. The message says why."""


def find_steps(videos: Sequence[Video], task: str, encoder: Encoder, params: Params) -> list[Found]:
    usable = sorted(
        (video for video in videos if video.cues or video.chapters), key=lambda video: digest(video.video_id)
    )
    if len(usable := usable[:_MOST_VIDEOS]) < params.discover.min_videos:
        raise NothingFound(
            f"too few videos ({len(usable)}) to discover steps: that takes {params.discover.min_videos}. "
            "Add some, or give the steps"
        )
    chaptered = [video for video in usable if video.chapters]
    found = steps_of_chapters(chaptered, encoder) if 2 * len(chaptered) >= len(usable) else []
    if len(found) < _FEWEST_STEPS:
        speech = embed_videos(usable, encoder, params.narration.model_copy(update={"method": "joint"}))
        found = discover_steps([video for video in speech if video.passages], encoder)
        found = [step for step in found if stems(step.text) != stems(task)]  # the task is not one of its own steps
    if len(found) < _FEWEST_STEPS:
        raise NothingFound(
            f"its {len(usable)} videos share too few instructions in English to discover steps. "
            "Add some, or give the steps"
        )
    return found


def not_among(found: Sequence[Found], listed: Sequence[str], task: str, encoder: Encoder) -> list[Found]:
    """The steps that are like none of those listed, and deal with a thing that none of them names."""
    if not (found and listed):
        return list(found)
    likeness = measure_scale(encoder).likeness(encoder([step.text for step in found]) @ encoder(listed).T).max(axis=1)
    named = stems(" ".join((task, *listed)))
    return [
        step
        for step, like in zip(found, likeness)
        if like < _KNOWN and stems(step.thing) and not stems(step.thing) & named
    ]


_SAME = 0.8
_NO_STEP = stems("intro introduction outro welcome ingredients conclusion ending credits thanks sponsor summary recap")


def steps_of_chapters(videos: Sequence[Video], embed: Embed) -> list[Found]:
    """The chapters that several videos have, each under its commonest title, in their usual order."""
    said = [
        (chapter.text[:1].upper() + chapter.text[1:], video.video_id, (at + 0.5) / len(video.chapters))
        for video in videos
        for at, chapter in enumerate(video.chapters)
        if not stems(chapter.text) <= _NO_STEP
    ]
    if not said:
        return []
    titles = [title for title, _ in Counter(sorted(title for title, _, _ in said)).most_common(4 * MAX_STEPS)]
    likeness = measure_scale(embed).likeness(embed(titles) @ embed(titles).T)
    leaders: list[int] = []
    leader_of = {}
    for at, title in enumerate(titles):
        alike = (other for other in leaders if likeness[at, other] >= _SAME and not contradicts(title, titles[other]))
        leader_of[title] = next(alike, at)
        leaders += [at] if leader_of[title] == at else []
    found = []
    for leader in leaders:
        places = {video: place for title, video, place in said if leader_of.get(title) == leader}
        if len(places) >= max(2, len(videos) / 5):
            found.append(Found(titles[leader], titles[leader], len(places), round(median(places.values()), 3)))
    return sorted(found, key=lambda step: step.position)
