"""Which wordings, from several videos' drafts and a list, are one step.

Wordings are joined by average linkage on

    likeness = cosine + w1 (one verb) - w2 |difference in place| + w3 sqrt(chance that one says the other)

The weights were chosen on five tasks whose narrators' steps are model-labelled.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from more_itertools import map_reduce

from scriptgraph.arrays import unit
from scriptgraph.reader.listener import Listener
from scriptgraph.reader.pairs import SAYS
from scriptgraph.steps.drafts import Item
from scriptgraph.text.words import stem

_VERB_WEIGHT = 0.25
_PLACE_WEIGHT = 0.4
_READER_WEIGHT = 0.6
_TOPIC_WEIGHT = 0.7  # so much of the mean vector is taken away, since every wording names the task's things
_ONE_VIDEO_COST = 6  # shared among the videos: the fewer they are, the surer it is that one's two steps are two
_WORD_COST = 0.015  # against a long wording for its group
_NEAREST = 6  # the wordings that the reader reads against each
_MIN_LISTED_CHANCE = 0.25


def group_items(places: Mapping[Item, float], min_likeness: float, listener: Listener) -> list[list[Item]]:
    """Each group begins with the wording that the others say best. `places` run from 0 to 1 in each video."""
    from scipy.cluster.hierarchy import fcluster, linkage  # slow to import

    items = list(places)
    if len(items) < 2:
        return [[item] for item in items]
    texts = [item.text for item in items]
    vectors = listener.encoder(texts)
    vectors = unit(vectors - _TOPIC_WEIGHT * vectors.mean(axis=0))
    verbs = np.array([stem(text.split()[0]) for text in texts])
    videos = np.array([item.video_id for item in items])
    place = np.array([*places.values()])
    likeness = (
        vectors @ vectors.T + _VERB_WEIGHT * (verbs[:, None] == verbs) - _PLACE_WEIGHT * abs(place[:, None] - place)
    )
    likeness -= _ONE_VIDEO_COST / len(set(videos)) * (videos[:, None] == videos)

    is_near = (np.argsort(-likeness).argsort() < _NEAREST) & (likeness > min_likeness / 2)
    said_by = np.zeros_like(likeness)
    (chances,) = listener.reader.videos([[(texts[other], texts[one]) for one, other in np.argwhere(is_near)]])
    said_by[is_near] = chances[:, SAYS]
    likeness += _READER_WEIGHT * np.sqrt(np.maximum(said_by, said_by.T))

    distances = 2 - likeness[np.triu_indices(len(items), 1)]  # no likeness reaches 2
    clusters = fcluster(linkage(distances, "average"), 2 - min_likeness, "distance")
    merit = (likeness + said_by).mean(axis=1, where=clusters[:, None] == clusters)
    merit -= _WORD_COST * np.array([len(text.split()) for text in texts])
    return list(map_reduce(np.argsort(-merit, kind="stable"), clusters.__getitem__, items.__getitem__).values())


def listed_as(items: Sequence[Item], listed: Sequence[str], listener: Listener) -> dict[Item, int]:
    """The items that say one of the two listed steps that are most like them, each with that step."""
    if not (items and listed):
        return {}
    cosines = listener.encoder([item.text for item in items]) @ listener.encoder(listed).T
    nearest = np.argsort(-cosines)[:, :2]
    read = listener.reader.videos([[(item.text, listed[step]) for step in own] for item, own in zip(items, nearest)])
    return {
        item: int(own[chances[:, SAYS].argmax()])
        for item, own, chances in zip(items, nearest, read)
        if chances[:, SAYS].max() >= _MIN_LISTED_CHANCE
    }
