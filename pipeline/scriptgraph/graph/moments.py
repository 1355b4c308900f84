"""The moments and times that a graph shows for each step."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from statistics import median_high, median_low

import numpy as np

from scriptgraph.graph.schema import Clip, Note, SpokenSeconds, VideoSeconds
from scriptgraph.records import Advice, Denial, Grounding, Mention
from scriptgraph.text.durations import spoken_seconds

_CLIPS = 3
_FEWEST_SPANS = 3


def _clip(video: Grounding, moment: Mention | Denial, score: float) -> Clip:
    start, end = (moment.start, moment.end) if video.timed else (None, None)
    return Clip(video.video_id, start, end, moment.text, score, video.source, moment.chance, video.on_screen)


def _surest(clips: Iterable[tuple[int, Clip]]) -> dict[int, tuple[Clip, ...]]:
    """By step, those whose words are surest, each from another video."""
    by_step: dict[int, dict[str, Clip]] = defaultdict(dict)
    for step, clip in sorted(clips, key=lambda pair: (-(pair[1].chance or pair[1].score), pair[1].video)):
        by_step[step].setdefault(clip.video, clip)
    return {step: tuple(found.values())[:_CLIPS] for step, found in by_step.items()}


def best_moments(videos: Sequence[Grounding]) -> dict[int, tuple[Clip, ...]]:
    return _surest((one.step, _clip(video, one, one.score)) for video in videos for one in video.mentions if one.heard)


def best_denials(videos: Sequence[Grounding]) -> dict[int, tuple[Clip, ...]]:
    return _surest((one.step, _clip(video, one, one.chance)) for video in videos for one in video.denials)


def video_seconds(videos: Sequence[Grounding]) -> dict[int, VideoSeconds]:
    """By step, from its labelled spans or, lacking those, from the gap until the next step if both were heard."""
    spans = defaultdict(list)
    gaps = defaultdict(list)
    for video in videos:
        if video.labelled:
            for step in video.path:
                spans[step].append(sum(span.end - span.start for span in video.mentions if span.step == step))
        elif video.timed:
            for mention, later in pairwise(video.mentions):
                if mention.heard and later.heard and later.start > mention.start and mention.end > mention.start:
                    gaps[mention.step].append(later.start - mention.start)
    lasting = {}
    for basis, samples in (("gaps between heard steps", gaps), ("labelled spans", spans)):
        for step, seconds in samples.items():
            if len(seconds) >= _FEWEST_SPANS:
                usual, low, high = np.percentile(seconds, [50, 25, 75]).round(1).tolist()
                lasting[step] = VideoSeconds(usual, low, high, basis)
    return lasting


def spoken_times(videos: Sequence[Grounding], texts: Sequence[str]) -> dict[int, SpokenSeconds]:
    """By step, from the first time that each video gives for it."""
    found: dict[int, dict[str, tuple[float, float, Clip]]] = defaultdict(dict)
    for video in sorted(videos, key=lambda video: video.video_id):
        for one in video.mentions if not video.labelled else ():
            if one.heard and (seconds := spoken_seconds(one.text, texts[one.step])):
                found[one.step].setdefault(video.video_id, (*seconds, _clip(video, one, one.score)))
    times = {}
    for step, own in found.items():
        lows, highs, _ = zip(*own.values())
        low = median_low(lows)
        high = median_high(highs)
        *_, nearest = min(own.values(), key=lambda one: (abs(one[0] - low) + abs(one[1] - high), -(one[2].chance or 0)))
        times[step] = SpokenSeconds(low, high, len(own), nearest)
    return times


def cautions(advice: Sequence[Advice], videos: Sequence[Grounding]) -> Iterator[Note]:
    by_id = {video.video_id: video for video in videos}
    for one in advice:
        if video := by_id.get(one.video_id):
            start, end = (one.quote.start, one.quote.end) if video.timed else (None, None)
            yield Note(
                one.text,
                one.videos,
                Clip(one.video_id, start, end, one.quote.text, 1, video.source, None, video.on_screen),
            )
