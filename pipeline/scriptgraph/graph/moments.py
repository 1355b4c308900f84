"""The quotes and times that a graph shows for each step. It shows no quote sooner than a wrong one."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from operator import attrgetter
from statistics import median_high, median_low
from typing import Any

import numpy as np
from more_itertools import first, unique_everseen

from scriptgraph.graph.schema import Clip, SpokenSeconds, VideoSeconds
from scriptgraph.records import Denial, Grounding, Mention
from scriptgraph.text.clauses import deciding_sentences
from scriptgraph.text.durations import spoken_seconds

_MIN_QUOTE_SURENESS = 0.6
_MIN_DENIAL_CHANCE = 0.8
_MAX_CLIPS = 3
_MAX_EXPLAINERS = 8  # videos whose words about a step are kept, to answer questions with
_EXPLANATION_SECONDS = 20  # from a sure quote, within which other words about the step are taken to explain it
_MIN_SPANS = 3


def clip_of(video: Grounding, moment: Mention | Denial) -> Clip:
    start, end = (moment.start, moment.end) if video.timed else (None, None)
    score = moment.score if isinstance(moment, Mention) else moment.chance
    seen = isinstance(moment, Mention) and moment.seen
    return Clip(video.video_id, start, end, moment.text, score, video.source, moment.chance, video.on_screen, seen)


def _surest(clips: Iterable[Clip], min_sureness: float) -> list[Clip]:
    """One of each video, the surest first. Words are the more often right where the step is also due at that moment."""

    def sureness(clip: Clip) -> float:
        return 1 if clip.chance is None else math.sqrt(clip.chance * clip.score)

    sure = (clip for clip in clips if sureness(clip) >= min_sureness)
    return list(unique_everseen(sorted(sure, key=lambda clip: (-sureness(clip), clip.video)), attrgetter("video")))


def _video_seconds(step: int, videos: Sequence[Grounding]) -> VideoSeconds | None:
    """From its labelled spans or, lacking those, from the gap until the next step if both were heard."""
    spans = (
        sum(one.end - one.start for one in video.mentions if one.step == step) for video in videos if video.labelled
    )
    moves = (move for video in videos if video.timed and not video.labelled for move in pairwise(video.mentions))
    gaps = (later.start - one.start for one, later in moves if one.step == step and one.heard and later.heard)
    for basis, samples in (("labelled spans", spans), ("gaps between heard steps", gaps)):
        if len(seconds := list(filter(None, samples))) >= _MIN_SPANS:
            usual, low, high = np.percentile(seconds, [50, 25, 75]).round(1).tolist()
            return VideoSeconds(usual, low, high, basis)
    return None


def _spoken_time(text: str, clips: Iterable[Clip]) -> SpokenSeconds | None:
    """The medians of the least and the most that the clips give, with the clip that is nearest to them."""
    times = {clip: seconds for clip in clips if (seconds := spoken_seconds(clip.text, text))}
    if not times:
        return None
    lows, highs = zip(*times.values())
    medians = median_low(lows), median_high(highs)
    return SpokenSeconds(*medians, len(times), min(times, key=lambda clip: math.dist(times[clip], medians)))


def moments_of_step(step: int, text: str, videos: Sequence[Grounding]) -> dict[str, Any]:
    """The fields of a `GraphStep` that hold its quotes and times."""
    heard = [clip_of(video, one) for video in videos for one in video.mentions if one.step == step and one.heard]
    denials = (clip_of(video, one) for video in videos for one in video.denials if one.step == step)
    said = _surest((clip for clip in heard if not clip.seen), _MIN_QUOTE_SURENESS)
    seen = [clip for clip in heard if clip.seen]
    narrated = {video.video_id: video for video in videos if not video.labelled}
    spoken = [clip for clip in said if clip.video in narrated]
    explanations = (
        clip_of(narrated[sure.video], one)
        for sure in spoken[:_MAX_EXPLAINERS]
        for one in narrated[sure.video].candidates
        if one.step == step
        and abs(one.start - (one.start if sure.start is None else sure.start)) <= _EXPLANATION_SECONDS
    )
    quotes = [replace(clip, text=deciding_sentences(clip.text, text)) for clip in said[:_MAX_CLIPS]]
    return {
        "seen": len({clip.video for clip in seen}),
        "quote": first(quotes, None),
        "clips": quotes + _surest(seen, _MIN_QUOTE_SURENESS)[:_MAX_CLIPS],
        "denials": _surest(denials, _MIN_DENIAL_CHANCE)[:_MAX_CLIPS],
        "explanations": list(explanations),
        "video_seconds": _video_seconds(step, videos),
        "spoken_seconds": _spoken_time(text, spoken),
    }
