"""The quotes whose answers would change the plan most.

worth(quote) = P(its verdict is wrong) / (1 + the videos that it would take to change its step's status)

Each answer on a step makes the next on it worth less, since it has taught the step's other quotes.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np
from more_itertools import map_reduce

from scriptgraph.procedure.observations import observe
from scriptgraph.procedure.status import videos_to_require
from scriptgraph.records import Grounding, Mention

_WORTH_KEPT = 0.3  # after each question on the same step


@dataclass(frozen=True, slots=True)
class Question:
    video_id: str
    quote: Mention
    is_heard: bool
    worth: float


def questions(
    videos: Sequence[Grounding],
    texts: Sequence[str],
    settled: Collection[int] = (),
    answered: Iterable[int | None] = (),
) -> list[Question]:
    """One for each video and step, the best first.

    Args:
        videos: With their candidates.
        texts: The steps.
        settled: The steps whose status is the user's already.
        answered: The step of each answer so far.
    """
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
    asked = Counter(answered)
    in_turn = []
    for question in sorted(found, key=attrgetter("worth"), reverse=True):
        in_turn.append(replace(question, worth=question.worth * _WORTH_KEPT ** asked[question.quote.step]))
        asked[question.quote.step] += 1
    return sorted(in_turn, key=attrgetter("worth"), reverse=True)
