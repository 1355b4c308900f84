"""Discovery for one task: from its chapters or its narration, beside whatever steps it has already."""

from collections.abc import Sequence

from scriptgraph.alignment.scale import measure_scale
from scriptgraph.core.config import Params
from scriptgraph.core.errors import ScriptgraphError
from scriptgraph.core.files import digest
from scriptgraph.core.records import Video
from scriptgraph.core.wording import stems
from scriptgraph.discovery.chapters import steps_of_chapters
from scriptgraph.discovery.findings import Found
from scriptgraph.discovery.steps import discover_steps
from scriptgraph.embedding.encoder import Encoder
from scriptgraph.grounding.narration import embed_videos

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
