"""The quotes whose answers would change the plan most.

worth(quote) = P(its verdict is wrong) / (1 + the videos that it would take to change its step's status)
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from operator import attrgetter

import numpy as np
from more_itertools import map_reduce

from scriptgraph.procedure.observations import observe
from scriptgraph.procedure.status import videos_to_require
from scriptgraph.records import Grounding, Mention


@dataclass(frozen=True, slots=True)
class Question:
    video_id: str
    quote: Mention
    is_heard: bool
    worth: float


def questions(videos: Sequence[Grounding], texts: Sequence[str], settled: Collection[int] = ()) -> list[Question]:
    """One for each video and step, the best first. The status of the `settled` steps is the user's already."""
    shown = observe(videos, texts).shown
    counts = shown.sum(axis=0)
    to_spare = counts - np.ceil(videos_to_require(np.quantile(counts, 0.75), len(shown)))
    found = []
    for video in videos:
        for step, quotes in map_reduce(video.candidates, attrgetter("step")).items():
            quote = max(quotes, key=lambda one: one.chance or 0)
            is_heard = step in video.path
            distance = len(shown) if step in settled else abs(to_spare[step] - is_heard + 1)
            found.append(
                Question(video.video_id, quote, is_heard, abs(is_heard - (quote.chance or 0)) / (1 + distance))
            )
    return sorted(found, key=lambda question: -question.worth)
