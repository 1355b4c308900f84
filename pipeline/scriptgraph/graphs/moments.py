"""A step's best clips, and how long it lasts in the videos."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from scriptgraph.core.records import Grounding
from scriptgraph.graphs.schema import Clip, VideoSeconds

_CLIPS = 3
_FEWEST_SPANS = 3


def best_clips(videos: Sequence[Grounding]) -> dict[int, tuple[Clip, ...]]:
    """By step, the surest moments, each from another video."""
    clips = defaultdict(list)
    for video in videos:
        heard = sorted((mention for mention in video.mentions if mention.heard), key=lambda mention: -mention.score)
        for step, best in {mention.step: mention for mention in reversed(heard)}.items():
            start, end = (best.start, best.end) if video.timed else (None, None)
            clips[step].append(
                Clip(
                    video.video_id,
                    start,
                    end,
                    best.text,
                    best.score,
                    video.source,
                )
            )
    return {
        step: tuple(sorted(found, key=lambda clip: (-clip.score, clip.video))[:_CLIPS]) for step, found in clips.items()
    }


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
