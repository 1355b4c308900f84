"""Tasks for videos that come with none: the names of their folders or, failing those, groups of like titles."""

import re
from collections import defaultdict
from collections.abc import Mapping

import numpy as np
from simplemma import is_known

from scriptgraph.alignment.arrays import unit
from scriptgraph.alignment.scale import measure_scale
from scriptgraph.core.records import MAX_TASK_NAME
from scriptgraph.embedding.encoder import Embed

MAX_TITLES = 10_000  # grouping compares every pair
_ONE_TASK = 0.62  # least likeness of a title to its group
_FROM_A_CAMERA = ("img", "vid", "mov", "video", "audio", "clip", "take", "recording", "transcript", "untitled")


def task_name(folder: str) -> str:
    name = " ".join(re.sub(r"[-_]+", " ", folder.encode(errors="replace").decode()).split())[:MAX_TASK_NAME]
    return name[:1].upper() + name[1:]


def words_of_a_file_name(name: str) -> str:
    """`pancakes_03` says something of its task. `IMG_0042` does not."""
    found = re.findall(r"[^\W\d_]{3,}", name.rpartition("/")[2].casefold())
    telling = [word for word in found if word not in _FROM_A_CAMERA]
    return " ".join(telling) if all(is_known(word, lang="en") for word in telling) else ""


def group_titles(titles: Mapping[str, str], later: Mapping[str, str], embed: Embed) -> dict[str, list[str]]:
    """The videos under each group's name, which is its most central title. `later` videos rename no group."""
    scale, groups = measure_scale(embed), defaultdict(list)
    centres: dict[str, np.ndarray] = {}

    def join(videos: Mapping[str, str]) -> dict[str, str]:
        """Put each video in its likest group, and give back those that fit none."""
        left = {}
        for (video, title), vector in zip(videos.items(), embed(list(videos.values()))):
            likeness, name = max(
                ((scale.likeness(centre @ vector), name) for name, centre in centres.items()), default=(0, "")
            )
            if likeness >= _ONE_TASK:
                groups[name].append(video)
            else:
                left[video] = title
        return left

    for videos in (titles, later):
        left = list(join(videos).items())
        vectors = embed([title for _, title in left])
        alike, free = scale.likeness(vectors @ vectors.T) >= _ONE_TASK, np.ones(len(left), dtype=bool)
        np.fill_diagonal(alike, True)
        neighbours = alike.sum(axis=1)
        while free.any():
            members = np.flatnonzero(alike[(neighbours * free).argmax()] & free)
            centre = unit(vectors[members].sum(axis=0))
            name = task_name(left[members[(vectors[members] @ centre).round(3).argmax()]][1])
            centres[name], free[members] = centre, False
            groups[name] += [left[member][0] for member in members]
            neighbours -= alike[:, members].sum(axis=1)
    return groups
