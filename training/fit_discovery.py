"""Fitting what discovery knows: how written steps use their verbs, and which of the narrators' actions are steps."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from benchmarks.common import CORPUS, DATA
from benchmarks.narrated import by_hash, cached_listener, crosstask_cases, retrieved_videos, said_labels
from benchmarks.regression import Examples
from scriptgraph.inputs.articles import read_articles
from scriptgraph.inputs.files import Skipped
from scriptgraph.networks.heads import Head
from scriptgraph.records import Library, Video
from scriptgraph.steps.actions import find_actions
from scriptgraph.steps.candidates import weigh
from scriptgraph.steps.discovery import narration_of
from scriptgraph.text.phrases import frames_of_written
from scriptgraph.text.titles import slugs, task_key
from training.lessons import FOLDER, all_lessons, said_lesson, said_tasks

_FEWEST = 3  # lists of steps that use a verb in some way, for it to belong to no one task
_MOST_VIDEOS = 60
_FEW_VIDEOS = 6


def count_frames() -> Head:
    lists = [article.steps for article in read_articles(CORPUS / "wikihowAll.csv", Skipped())]
    lists += [[wording for step in lesson.steps for wording in step] for lesson in all_lessons() if lesson.fold is None]
    counts = Counter[str]()
    for steps in lists:
        counts.update({key for step in steps for key in frames_of_written(step)})
    return {key: count for key, count in sorted(counts.items()) if count >= _FEWEST}


def _followable() -> dict[str, dict[str, bool]]:
    """By task and wording."""
    blocks = (block.splitlines() for block in (FOLDER / "steps-to-follow.labels").read_text().strip().split("\n\n"))
    return {task_key(title[2:]): {line[2:]: line[0] == "+" for line in lines} for title, *lines in blocks}


def _sets_of_videos() -> Iterator[tuple[str, Sequence[Video]]]:
    """Each task as retrieval brings it, and smaller sets that are all on topic."""
    for task, videos in retrieved_videos().items():
        if (name := slugs([task])[task]) in said_tasks():
            labels = said_labels(name)["videos"]
            own = (one.video for one in said_lesson(name).narrations)
            on_topic = sorted((video for video in own if labels[video.video_id]["on_topic"]), key=by_hash)
            yield from ((task, some) for some in (videos[:_MOST_VIDEOS], on_topic, on_topic[:_FEW_VIDEOS]))
    for folder in sorted((DATA / "narration").iterdir()):
        videos = sorted(crosstask_cases(folder)[0].videos, key=by_hash)
        yield from (
            (folder.name.replace("-", " "), some) for some in (videos[:_MOST_VIDEOS], videos[_MOST_VIDEOS:][:15])
        )


def fit_step() -> Head:
    """On the wordings that have a label. After a change to the grammar, label the new ones."""
    examples = Examples()
    labels = _followable()
    listener = cached_listener()
    for task, videos in _sets_of_videos():
        speech = narration_of(videos, Library(task, ()), listener)
        known = labels[task_key(task)]
        candidates, features = weigh(find_actions(speech)[0], speech, listener)
        true, used = np.array([(known.get(one.text, False), one.text in known) for one in candidates]).T
        examples.add(features, true, used)
    return examples.fit_logistic()
