"""Which tasks there are: those that are named or, failing that, groups of videos with like titles."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from scriptgraph.arrays import unit
from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs.files import read_lines
from scriptgraph.networks.encoder import Encoder
from scriptgraph.records import MAX_TASK_NAME, Task
from scriptgraph.text.titles import bare_title, task_key, task_name
from scriptgraph.text.words import did_you_mean

MAX_TASKS = 50_000
FEW_ARTICLES = 100  # so few are the user's own procedures, and each is a task


def gather_tasks(
    listed: Path,
    labelled: Iterable[Task],
    overrides: Mapping[str, Any],
    filed: Iterable[str],
    titles: Collection[str],
    of_the_videos: Callable[[], Iterable[str]],
) -> list[Task]:
    """Those in tasks.txt, those of labelled videos, and those given steps in overrides. One name is one task.

    Failing the first two, they are the user's own articles and, failing those, what the videos suggest.

    Args:
        listed: The path of tasks.txt.
        labelled: The tasks of the labelled videos.
        overrides: By task, its entry in overrides.yaml.
        filed: The names of the inbox's folders, each of which is a task too.
        titles: Of the articles.
        of_the_videos: Gives the tasks that the videos' folders or titles suggest.
    """
    tasks: dict[str, Task] = {}
    for name in read_lines(listed):
        if len(name) > MAX_TASK_NAME:
            raise ScriptgraphError(
                f"{listed}: {name[:40]!r}… is over {MAX_TASK_NAME} characters. Write one task a line."
            )
        tasks.setdefault(task_key(name), Task(name))
    for task in labelled:
        tasks[task_key(task.name)] = replace(task, name=tasks.get(task_key(task.name), task).name)
    if not tasks and len(titles) <= FEW_ARTICLES:
        tasks = {task_key(title): Task(bare_title(title)) for title in sorted(titles)}
    tasks = tasks or {task_key(name): Task(name) for name in of_the_videos()}
    for name in filed:
        if all(task_key(task_name(task.name)) != task_key(name) for task in tasks.values()):
            tasks[task_key(name)] = Task(name, from_the_inbox=True)
    for name, override in overrides.items():
        if override.steps:
            tasks.setdefault(task_key(name), Task(name))
        elif task_key(name) not in tasks:
            nearest = did_you_mean(name, (task.name for task in tasks.values()))
            raise ScriptgraphError(f"overrides.yaml: there is no task {name!r}.{nearest}")
    if not 0 < len(tasks) <= MAX_TASKS:
        raise ScriptgraphError(f"{listed}: there are {len(tasks)} tasks. Name from 1 to {MAX_TASKS:,}, one a line.")
    return list(tasks.values())


MAX_TITLES = 10_000  # grouping compares every pair
_ONE_TASK = 0.62  # least likeness of a title to its group


def group_titles(titles: Mapping[str, str], later: Mapping[str, str], embed: Encoder) -> dict[str, list[str]]:
    """The videos under each group's name, which is its most central title. `later` videos rename no group."""
    scale = embed.scale
    groups = defaultdict(list)
    centres: dict[str, np.ndarray] = {}
    for videos in (titles, later):
        left = []
        for (video, title), vector in zip(videos.items(), embed(list(videos.values()))):
            cosine, likest = max(((centre @ vector, name) for name, centre in centres.items()), default=(0, ""))
            if likest and scale.likeness(np.array(cosine)) >= _ONE_TASK:
                groups[likest].append(video)
            else:
                left.append((video, title))
        vectors = embed([title for _, title in left])
        alike = scale.likeness(vectors @ vectors.T) >= _ONE_TASK
        free = np.ones(len(left), dtype=bool)
        np.fill_diagonal(alike, True)
        neighbours = alike.sum(axis=1)
        while free.any():
            members = np.flatnonzero(alike[(neighbours * free).argmax()] & free)
            centre = unit(vectors[members].sum(axis=0))
            name = task_name(left[members[(vectors[members] @ centre).round(3).argmax()]][1])
            centres[name] = centre
            free[members] = False
            groups[name] += [left[member][0] for member in members]
            neighbours -= alike[:, members].sum(axis=1)
    return groups
