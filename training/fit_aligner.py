"""Fitting the aligner's heads. Each is fitted on the features that the heads before it give."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

import numpy as np

from benchmarks.narrated import TOLERANCE_SECONDS, Case, read, shuffled
from benchmarks.regression import Examples
from scriptgraph.grounding.aligner.emissions import Emissions, fit_background
from scriptgraph.grounding.aligner.posterior import Posterior, done_features, moment_features, peaks
from scriptgraph.grounding.aligner.statistics import Statistics
from scriptgraph.grounding.aligner.task_model import Aligner
from scriptgraph.grounding.aligner.verdicts import heard_features
from scriptgraph.networks.heads import Features, Head, Weights

_FLOOR = 0.1  # keeps steps that nobody speaks of from ruling the search
_WHERE_AT_FIRST = {"words_alone": 1.5, "words_among_many": 0.5, "sequence_alone": 2.25, "sequence_among_many": 1.5}
_WHERE_AT_FIRST |= {"others_meaning": 0.6, "others_just_said": 0.6}
_WHERE_AT_FIRST |= {"gaps": 6, "free_of_other_steps": 3}
Task = tuple[Case, list[Emissions]]
Quotes = tuple[Features, np.ndarray, np.ndarray]  # of a video; and [N, K], which say their step and which were read


def _listened(case: Case, weights: Weights) -> list[Emissions]:
    steps, videos = read(case)
    if not videos:
        return []
    background = fit_background(steps.library, steps.vectors, steps.scale, [video.speech for video in videos])
    return [Emissions(video, background, weights) for video in videos]


def _variety(cases: Sequence[Case]) -> Iterator[Case]:
    """Each case in the ways that users may bring it: with many videos or few, and with a right list or a poor one."""
    recipes = [case for case in cases if case.kind == "recipe"]
    for number, case in enumerate(recipes):
        random = Random(number)
        foreign = [step for other in recipes if other.task != case.task for step in other.steps]
        yield case if number % 2 else shuffled(case, random.sample(foreign, random.randrange(4)))
        # The dish's other videos have lists of their own, so here they are heard but not scored.
        dish = tuple(other.videos[0] for other in recipes if other.task == case.task and other is not case)
        if len(dish) > 1:
            among = replace(case, kind="dish", videos=case.videos + dish)
            yield shuffled(among, random.sample(foreign, random.randrange(4))) if number % 2 else among
    for case in cases:
        if case.kind != "recipe":
            videos = Random(case.kind).sample(case.videos, len(case.videos))
            for size, count in ((50, 50), (12, 24), (4, 12), (1, 8)):
                yield from replace(case, videos=tuple(videos[:count])).in_groups(size)
                videos = videos[count:] + videos[:count]


def _truth(case: Case, emissions: Emissions) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Whether each step is under way at each passage [N, K], is done at all [K], and was labelled [K]."""
    size = len(case.steps)
    under_way = np.zeros((len(emissions.time), size), dtype=bool)
    done = np.zeros(size, dtype=bool)
    for step, start, end in case.truth[emissions.speech.video_id]:
        under_way[:, step] |= (start - TOLERANCE_SECONDS <= emissions.time) & (
            emissions.time <= end + TOLERANCE_SECONDS
        )
        done[step] = True
    return under_way, done, np.array([step not in case.unlabelled for step in range(size)])


def _fit_words(tasks: Sequence[Task]) -> Head:
    examples = Examples()
    for case, videos in tasks:
        for emissions in videos if len(case.truth) >= len(case.videos) else ():
            under_way = _truth(case, emissions)[0]
            examples.add(emissions.stated(), under_way, np.broadcast_to(under_way.any(axis=0), under_way.shape))
    return examples.fit_choice()


def _fit_done(tasks: Sequence[Task], weights: Weights) -> Head:
    examples = Examples()
    for case, emissions, _, others in _aligned(tasks, weights):
        examples.add(done_features(emissions, others), *_truth(case, emissions)[1:])
    return examples.fit_logistic(either_sign=("bias", "many_videos"))


def _aligned(tasks: Sequence[Task], weights: Weights) -> Iterator[tuple[Case, Emissions, Posterior, Statistics]]:
    for case, videos in tasks:
        aligner = Aligner(videos[0].background, videos, weights)
        aligner.fit()
        yield from ((case, *found) for found in aligner.e_step() if found[0].speech.video_id in case.truth)


def _search_where(tasks: Sequence[Task], weights: Weights) -> Head:
    """These weights feed back through EM, where a regression on one round misleads. So they are searched one by one,
    for the greatest mean log chance of a passage at which the step is under way."""

    def merit(head: Head) -> float:
        chances = []
        for case, emissions, posterior, _ in _aligned(tasks, weights.model_copy(update={"where": head})):
            under_way = _truth(case, emissions)[0]
            chances += list((posterior.where * under_way).sum(axis=0)[under_way.any(axis=0)])
        return float(np.log(np.array(chances) + _FLOOR).mean())

    head = dict(weights.where)
    best = merit(head)
    for name in head:
        for factor in (1.5, 1 / 1.5):
            improved = False
            while (tried := merit(changed := head | {name: round(head[name] * factor, 3)})) > best + 1e-3:
                head = changed
                best = tried
                improved = True
            if improved:
                break
    return head


def _fit_moment(tasks: Sequence[Task], weights: Weights) -> Head:
    examples = Examples()
    for case, emissions, posterior, _ in _aligned(tasks, weights):
        (under_way, _, labelled) = _truth(case, emissions)
        near = peaks(emissions, posterior)
        examples.add(moment_features(emissions, posterior), under_way, (near >= 0.8 * near.max(axis=0)) & labelled)
    return examples.fit_logistic()


def read_quotes(case: Case, weights: Weights) -> list[Quotes]:
    """Of each video, among all of the task's, among a few, and alone."""
    groups = [case, *case.in_groups(6), *case.in_groups(1)]
    tasks = [(group, videos) for group in groups if (videos := _listened(group, weights))]
    return [
        (heard_features(emissions, posterior), _truth(case, emissions)[0], emissions.reading.verdicts.says > 0)
        for _, emissions, posterior, _ in _aligned(tasks, weights)
    ]


def fit_heard(quotes: Sequence[Quotes]) -> Head:
    examples = Examples()
    for example in quotes:
        examples.add(*example)
    return examples.fit_logistic()


def fit_places(cases: Sequence[Case], weights: Weights) -> Weights:
    """The heads that say where a step is done, on human step times. They start from those in `weights`."""
    weights = weights.model_copy(update={"where": _WHERE_AT_FIRST})
    tasks = [(case, videos) for case in _variety(cases) if (videos := _listened(case, weights))]
    weights.words = _fit_words(tasks)
    tasks = [(case, [Emissions(one.reading, one.background, weights) for one in videos]) for case, videos in tasks]
    weights.done = _fit_done(tasks, weights)
    weights.where = _search_where(
        [task for task in tasks if task[0].kind in ("true", "hard") or len(task[1]) == 1], weights
    )
    weights.done = _fit_done(tasks, weights)
    weights.moment = _fit_moment(tasks, weights)
    return weights
