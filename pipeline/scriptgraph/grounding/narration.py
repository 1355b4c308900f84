"""Grounding a task's narrated videos, by either method."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from scriptgraph.core.config import NarrationParams
from scriptgraph.core.records import Grounding, Library, Mention, Video
from scriptgraph.embedding.encoder import Embed, Encoder
from scriptgraph.grounding.evidence import Evidence
from scriptgraph.grounding.joint import align, support
from scriptgraph.grounding.timeline import Timeline
from scriptgraph.grounding.windows import Window, make_windows

_FEWEST_STEPS = 5
_TOPIC_STEPS = 5  # a video is judged by the steps that it fits best, so that one method of several is enough


@dataclass(frozen=True, slots=True)
class Narrated:
    video_id: str
    title: str
    windows: list[Window]
    vectors: np.ndarray


@dataclass(frozen=True, slots=True)
class Aligned:
    kept: tuple[int, ...]  # the library's steps that the videos support; mentions count among these
    videos: tuple[Grounding, ...]


def embed_videos(videos: Sequence[Video], encoder: Encoder, params: NarrationParams) -> list[Narrated]:
    windows = [make_windows(video.cues, params) for video in videos]
    vectors = iter(encoder.videos([[window.text for window in found] for found in windows if found]))
    return [
        Narrated(video.video_id, video.title, found, next(vectors) if found else np.zeros((0, 0)))
        for video, found in zip(videos, windows)
    ]


def embed_steps(library: Library, embed: Embed) -> np.ndarray:
    means = np.array([embed([step.text, *step.wordings]).mean(axis=0) for step in library.steps])
    return means / np.linalg.norm(means, axis=1, keepdims=True)


def _nearest_steps(video: Narrated, steps: np.ndarray, k3: float) -> list[Mention]:
    """The paper's rule."""
    return [
        Mention(int(cosines.argmax()), window.start, window.end, round(float(cosines.max()), 3), window.text)
        for window, cosines in zip(video.windows, video.vectors @ steps.T)
        if cosines.max() >= k3
    ]


def topic_similarity(video: Narrated, steps: np.ndarray) -> float:
    return float(np.sort((video.vectors @ steps.T).max(axis=0))[-_TOPIC_STEPS:].mean())


def _listen(videos: Sequence[Narrated], library: Library, steps: np.ndarray) -> tuple[Timeline, Evidence]:
    timeline = Timeline([video.windows for video in videos])
    return timeline, Evidence(timeline, np.concatenate([video.vectors for video in videos]), library, steps)


def _supported(videos: Sequence[Narrated], library: Library, steps: np.ndarray, params: NarrationParams) -> list[int]:
    shares = support(*_listen(videos, library, steps))
    best = np.argsort(-shares, kind="stable")[: params.max_steps].tolist()
    return sorted(step for rank, step in enumerate(best) if shares[step] >= params.min_support or rank < _FEWEST_STEPS)


def ground_task(
    library: Library,
    steps: np.ndarray,
    videos: Sequence[Narrated],
    params: NarrationParams,
    pinned: Collection[str] = (),
    held_out: Collection[str] = (),
) -> Aligned:
    """A record for each video. The videos that are not `held_out` learn no wording or order from those that are."""
    dropped = {video.video_id: "no speech" for video in videos if not video.windows}
    kept = list(range(len(library.steps)))
    mentions: dict[str, Sequence[Mention]] = {}
    if params.method == "paper":
        mentions = {video.video_id: _nearest_steps(video, steps, params.k3) for video in videos if video.windows}
    else:
        for video in videos:
            if (
                video.windows
                and video.video_id not in pinned
                and topic_similarity(video, steps) < params.topic_similarity
            ):
                dropped[video.video_id] = "captions are about something else"
        usable = sorted((video for video in videos if video.video_id not in dropped), key=lambda video: video.video_id)
        if usable and not library.fixed:
            kept = _supported(usable, library, steps, params)
            library, steps = library.keep(kept), steps[kept]
        training = [video for video in usable if video.video_id not in held_out]
        for group in (usable, training) if len(training) < len(usable) else (usable,):
            if group:
                found = align(*_listen(group, library, steps), library, params)
                mentions |= dict(zip((video.video_id for video in group), found))

    grounded = [
        Grounding(library.task, video.video_id, tuple(mentions.get(video.video_id, ())), title=video.title)
        for video in videos
    ]
    return Aligned(
        tuple(kept),
        tuple(
            video if video.mentions else replace(video, dropped=dropped.get(video.video_id, "no step heard"))
            for video in grounded
        ),
    )
