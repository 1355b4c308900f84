"""A task's evidence table as arrays, for V videos and K steps, and how sure a share of them is."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from scriptgraph.records import Grounding, Mention, Route
from scriptgraph.text.hedges import leaves_it_open

# Chances are raised to this power: a mention that misses its step's words or moment is mostly still near them.
_TEMPER = 0.3


@dataclass(frozen=True, slots=True)
class Observations:
    weight: np.ndarray  # [V, K]: of the step's first mention, heard or inferred; 1 for a label, and 0 without a mention
    place: np.ndarray  # [V, K]: the rank of that mention in time. Steps that are said in one breath share a rank.
    shown: np.ndarray  # [V, K]: it is labelled or heard, and not only inferred
    denied: np.ndarray  # [V, K]
    hedged: np.ndarray  # [V, K]: it is said with words such as "if you like"
    labelled: np.ndarray  # [V]

    def of_videos(self, chosen: np.ndarray) -> "Observations":
        return Observations(*(getattr(self, part.name)[chosen] for part in fields(self)))

    def before(self, weights: np.ndarray) -> np.ndarray:
        """[K, K]: the videos that have the row's step first, each counted by the product of the two `weights`."""
        counts = np.zeros((weights.shape[1],) * 2)
        for weight, place in zip(weights, self.place):
            steps = np.flatnonzero(weight)
            earlier = place[steps, None] < place[steps]
            counts[np.ix_(steps, steps)] += earlier * np.outer(weight[steps], weight[steps])
        return counts


def _weight(mention: Mention, video: Grounding) -> float:
    return 1.0 if video.labelled else max(mention.score, mention.chance or 0) ** _TEMPER


def observe(videos: Sequence[Grounding], texts: Sequence[str]) -> Observations:
    """Of the videos in which some step is labelled or heard."""
    videos = [video for video in videos if video.path]
    size = len(texts)
    weight = np.zeros((len(videos), size))
    place = np.zeros((len(videos), size), dtype=int)
    shown, denied, hedged = np.zeros((3, len(videos), size), dtype=bool)
    for row, video in enumerate(videos):
        breaths: dict[float, int] = {}
        for rank, mention in enumerate(video.mentions):
            if video.timed and not video.labelled:
                rank = breaths.setdefault(mention.start, rank)
            if not shown[row, mention.step]:
                weight[row, mention.step] = _weight(mention, video)
                place[row, mention.step] = rank
                shown[row, mention.step] = mention.heard
            if mention.heard and not video.labelled:
                hedged[row, mention.step] |= leaves_it_open(mention.text, texts[mention.step])
        denied[row, [denial.step for denial in video.denials]] = True
    return Observations(weight, place, shown, denied, hedged, np.array([video.labelled for video in videos], bool))


def as_labelled(paths: Sequence[Route]) -> list[Grounding]:
    """Bare paths, as videos with a label for each of their steps."""
    labels = (tuple(Mention(step, 0, 0, 1, "") for step in path) for path in paths)
    return [Grounding("", "", mentions, labelled=True, timed=False) for mentions in labels]


_Z = 1.96


def wilson(count: float, total: float) -> tuple[float, float]:
    """The 95% interval."""
    if not total:
        return 0.0, 1.0
    centre = count + _Z**2 / 2
    reach = _Z * (count * (total - count) / total + _Z**2 / 4) ** 0.5
    low = max(centre - reach, 0) / (total + _Z**2)
    high = (centre + reach) / (total + _Z**2)
    return round(float(low), 3), round(float(high), 3)


def often(count: float, total: float, share: float) -> bool:
    """Whether it happens in surely more than this share of cases. One case alone is never enough."""
    return count >= 2 and wilson(count, total)[0] > share
