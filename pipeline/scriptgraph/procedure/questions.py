"""The quotes whose answers would change the plan most.

    worth(quote) = P(its verdict is wrong) * (1 / (1 + videos to a change of status) + the same for its order)

The second term is a mean over the video's other steps, of how near each pair's count is to a tie.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from operator import attrgetter

import numpy as np
from more_itertools import map_reduce

from scriptgraph.procedure.observations import observe
from scriptgraph.procedure.status import min_share_to_require
from scriptgraph.records import Grounding, Mention


@dataclass(frozen=True, slots=True)
class Question:
    video_id: str
    quote: Mention
    is_heard: bool
    worth: float


def questions(videos: Sequence[Grounding], texts: Sequence[str], settled: Collection[int] = ()) -> list[Question]:
    """One for each video and step, the best first. The status of the `settled` steps is the user's already."""
    seen = observe(videos, texts)
    counts = seen.shown.sum(axis=0)
    videos_seen = max(len(seen.shown), 1)
    before = seen.before(seen.shown)
    to_spare = counts - np.ceil(min_share_to_require(np.quantile(counts, 0.75) / videos_seen) * videos_seen)
    near_a_tie = 1 / (1 + np.abs(before - before.T))
    found = []
    for video in videos:
        for step, quotes in map_reduce(video.candidates, attrgetter("step")).items():
            quote = max(quotes, key=lambda one: one.chance or 0)
            is_heard = step in video.path
            wrong = 1 - (quote.chance or 0) if is_heard else quote.chance or 0
            of_status = (step not in settled) / (1 + abs(to_spare[step] - is_heard + 1))
            others = [other for other in video.path if other != step]
            of_order = near_a_tie[step, others].mean() if others else 0
            found.append(Question(video.video_id, quote, is_heard, round(float(wrong * (of_status + of_order)), 4)))
    return sorted(found, key=lambda question: -question.worth)
