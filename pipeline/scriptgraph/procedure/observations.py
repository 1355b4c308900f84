"""A task's evidence table as arrays, for V videos and K steps, and how sure a share of them is."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from scriptgraph.records import Grounding, Mention, Route
from scriptgraph.text.hedges import leaves_it_open

# Chances are raised to this power: a mention that misses its step's words or moment is mostly still near them.
_TEMPER = 0.3
_CONFUSION_POWER = 3.0  # of the mean chance that a step's quotes are wrong: the chance that it is confused


@dataclass(frozen=True)
class Observations:
    weight: np.ndarray  # [V, K]: of the step's first mention, heard or inferred; 1 for a label, and 0 without a mention
    place: np.ndarray  # [V, K]: its time, or its rank. Steps that are said in one breath have one place.
    chance: np.ndarray  # [V, K]: that its first words say it; 1 for a label, and 0 unless it is labelled or heard
    denied: np.ndarray  # [V, K]
    hedged: np.ndarray  # [V, K]: it is said with words such as "if you like"
    labelled: np.ndarray  # [V]

    @cached_property
    def shown(self) -> np.ndarray:
        """[V, K]: the step is labelled or heard, and not only inferred."""
        return self.chance > 0

    def discounted(self, if_understood: np.ndarray, if_confused: np.ndarray | float) -> np.ndarray:
        """The log likelihood of each pair's counts [K, K], given that the reader may have confused one of its steps.

        A reader that takes other words for a step does so in every video, so no number of videos outweighs that chance.
        It is greater where a step's quotes are less sure.
        """
        mean_chance = self.chance.sum(axis=0) / np.maximum(self.shown.sum(axis=0), 1)
        each = 1 - (1 - mean_chance) ** _CONFUSION_POWER
        both = np.outer(each, each)
        with np.errstate(divide="ignore"):
            return np.logaddexp(np.log(both) + if_understood, np.log1p(-both) + if_confused)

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


def observe(videos: Sequence[Grounding], texts: Sequence[str]) -> Observations:
    """Of the videos in which some step is labelled or heard."""
    videos = [video for video in videos if video.path]
    weight, place, chance = np.zeros((3, len(videos), len(texts)))
    denied, hedged = np.zeros((2, *weight.shape), dtype=bool)
    for row, video in enumerate(videos):
        for rank, mention in enumerate(video.mentions):
            cell = row, mention.step
            sureness = 1 if video.labelled else mention.chance or mention.score
            if not chance[cell]:
                weight[cell] = max(sureness, mention.score) ** _TEMPER
                place[cell] = mention.start if video.timed and not video.labelled else rank
                chance[cell] = sureness * mention.heard
            if mention.heard and not video.labelled:
                hedged[cell] |= leaves_it_open(mention.text, texts[mention.step])
        denied[row, [denial.step for denial in video.denials]] = True
    return Observations(weight, place, chance, denied, hedged, np.array([video.labelled for video in videos], bool))


def as_labelled(paths: Sequence[Route]) -> list[Grounding]:
    """Bare paths, as videos with a label for each of their steps."""
    labels = (tuple(Mention(step, 0, 0, 1, "") for step in path) for path in paths)
    return [Grounding("", "", mentions, labelled=True, timed=False) for mentions in labels]


_Z = 1.96


def wilson(count: Any, total: Any) -> Any:
    """The two ends of a share's 95% interval, for numbers or arrays of them."""
    centre = count + _Z**2 / 2
    reach = _Z * np.sqrt(count * (total - count) / np.maximum(total, 1) + _Z**2 / 4)
    return tuple(np.abs([centre - reach, centre + reach] / np.array(total + _Z**2)).round(3))


def often(count: Any, total: Any, share: float) -> Any:
    """Whether it happens in surely more than this share of cases. One case alone is never enough."""
    return (count >= 2) & (wilson(count, total)[0] > share)
