"""A step's best clips and denials, and how long it lasts in the videos."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from scriptgraph.graph.schema import Clip, VideoSeconds
from scriptgraph.records import Denial, Grounding, Mention

_CLIPS = 3
_SURE_ENOUGH = 0.75  # a clip is shown as the step itself; less sure quotes stay in the evidence
_FEWEST_SPANS = 3


def _clip(video: Grounding, moment: Mention | Denial, score: float) -> Clip:
    start, end = (moment.start, moment.end) if video.timed else (None, None)
    return Clip(video.video_id, start, end, moment.text, score, video.source, moment.chance)


def _surest(clips: Iterable[tuple[int, Clip]]) -> dict[int, tuple[Clip, ...]]:
    """By step, those whose words are surest, each from another video."""
    by_step: dict[int, dict[str, Clip]] = defaultdict(dict)
    for step, clip in sorted(clips, key=lambda pair: (-(pair[1].chance or pair[1].score), pair[1].video)):
        by_step[step].setdefault(clip.video, clip)
    return {step: tuple(found.values())[:_CLIPS] for step, found in by_step.items()}


def best_clips(videos: Sequence[Grounding]) -> dict[int, tuple[Clip, ...]]:
    heard = ((video, one) for video in videos for one in video.mentions if one.heard)
    sure = ((video, one) for video, one in heard if one.chance is None or one.chance >= _SURE_ENOUGH)
    return _surest((one.step, _clip(video, one, one.score)) for video, one in sure)


def best_denials(videos: Sequence[Grounding]) -> dict[int, tuple[Clip, ...]]:
    return _surest((one.step, _clip(video, one, one.chance)) for video in videos for one in video.denials)


def video_seconds(videos: Sequence[Grounding]) -> dict[int, VideoSeconds]:
    """By step, from its labelled spans or, lacking those, from the gap until the next step if both were heard."""
    spans, gaps = defaultdict(list), defaultdict(list)
    for video in videos:
        if video.labelled:
            for step in video.path:
                spans[step].append(sum(span.end - span.start for span in video.mentions if span.step == step))
        else:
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
