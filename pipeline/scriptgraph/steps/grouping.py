"""Which wordings, from several videos' drafts and a list, are one step."""

from collections.abc import Sequence

import numpy as np

from scriptgraph.reader.pairs import SAYS
from scriptgraph.reader.trained import Listener
from scriptgraph.steps.drafts import Item

_MIN_COSINE = 0.45  # for the reader to be asked
_MIN_CHANCE = 0.5  # that one of two wordings says the other


def _are_one(step: str, wordings: Sequence[str], listener: Listener) -> np.ndarray:
    """For each wording, whether it says the step, or the step says it. Either may have the more detail."""
    forth, back = listener.reader.videos([[(one, step) for one in wordings], [(step, one) for one in wordings]])
    return np.maximum(forth[:, SAYS], back[:, SAYS]) >= _MIN_CHANCE


def group_items(items: Sequence[Item], listed: Sequence[str], listener: Listener) -> list[list[Item]]:
    """A group for each listed step, which may be empty, and then the others, each led by its most typical wording.

    The listed steps gather their wordings first, and then those do that the most videos have something like. Two
    wordings from one video are two steps, unless a wording from elsewhere says both.
    """
    if not items:
        return [[] for _ in listed]
    vectors = listener.encoder([item.text for item in items])
    cosines = (vectors @ vectors.T).round(3)
    videos = np.array([item.video_id for item in items])
    typicality = sum(cosines[:, videos == video].max(axis=1) ** 2 for video in np.unique(videos))
    free = np.ones(len(items), bool)

    def gather(step: str, is_near: np.ndarray) -> list[Item]:
        near = np.flatnonzero(is_near & free)
        same = near[_are_one(step, [items[at].text for at in near], listener)]
        free[same] = False
        return [items[at] for at in same]

    groups = [gather(step, vectors @ listener.encoder([step])[0] >= _MIN_COSINE) for step in listed]
    for at in np.argsort(-typicality, kind="stable"):
        if free[at]:
            free[at] = False
            groups.append([items[at], *gather(items[at].text, (cosines[at] >= _MIN_COSINE) & (videos != videos[at]))])
    return groups
