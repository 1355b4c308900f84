"""How long the rest of a task takes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scriptgraph.graph.outline import stated_time
from scriptgraph.graph.schema import GraphStep
from scriptgraph.text.durations import bound_in


@dataclass(frozen=True, slots=True)
class TimeLeft:
    """For the steps that are still needed. A step's own words, or its narrators', count before its length in videos."""

    seconds: float
    low: float
    high: float
    video_seconds: float  # the part of `seconds` that is only time in edited video
    unknown: tuple[int, ...]  # steps with no duration of either kind
    at_least: bool  # it may take longer than `high`, since a time is unknown or is given as "at least"

    def __str__(self) -> str:
        if not self.seconds:
            return "The graph does not say how long the rest takes." if self.unknown else "No needed step lies ahead."
        amount = f"{self.seconds / 60:.0f} min" if self.seconds >= 90 else f"{self.seconds:.0f} s"
        basis = {0: "", self.seconds: " of edited video"}.get(self.video_seconds, ", partly by edited video")
        return f"Left: {'at least' if self.at_least else 'about'} {amount}{basis}"


def time_of(steps: Sequence[GraphStep]) -> TimeLeft:
    totals = np.zeros(4)
    unknown = []
    at_least = False
    for step in steps:
        if stated := stated_time(step):
            low, high, words = stated
            totals += (low + high) / 2, low, high, 0
            at_least |= bound_in(words) == "at least"
        elif seen := step.video_seconds:
            totals += seen.usual, seen.low, seen.high, seen.usual
        else:
            unknown.append(step.id)
    seconds, low, high, in_video = totals.round(1).tolist()
    return TimeLeft(seconds, low, high, in_video, tuple(unknown), at_least or bool(unknown))
