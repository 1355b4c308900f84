"""A scale and two biases for each voice, so that the reader's chances are right on tasks that it was not trained on."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from benchmarks.common import threads
from benchmarks.labels import matched_tasks
from benchmarks.reports import left_out_turns
from scriptgraph.networks.heads import Head, linear
from scriptgraph.reader.pairs import NEITHER, SAYS, Voice
from scriptgraph.reader.passages import quote
from scriptgraph.reader.shortlist import LEAST_ODDS, shortlist, skim_features
from scriptgraph.reader.trained import logits
from scriptgraph.text.instructions import clean
from training.examples import UNCLEAR, Drill
from training.lessons import fold_of_recipe, reader_without

Judged = tuple[np.ndarray, np.ndarray]  # logits [pairs, 3], and the true verdicts


def judged_quotes(drill: Drill, skim: Head) -> Iterator[Judged]:
    """The shortlisted quotes of each video, by the reader that was trained without the lesson."""
    for speech, verdicts, _ in drill.videos:
        chosen = shortlist(linear(skim, skim_features(speech, drill.steps)), speech.spoken, LEAST_ODDS)
        chosen &= verdicts != UNCLEAR
        pairs = [(quote(speech.wording, at), drill.lesson.steps[step][0]) for at, step in np.argwhere(chosen)]
        yield logits(pairs, Voice.NARRATOR, weights=reader_without(drill.lesson.fold)), verdicts[chosen]


def _against(words: str, steps: Sequence[str], right: Sequence[int], voice: Voice, fold: int | None = None) -> Judged:
    found = logits([(words, step) for step in steps], voice, weights=None if fold is None else reader_without(fold))
    return found, np.where(np.isin(range(len(steps)), right), SAYS, NEITHER)


def _fitted(judged: Sequence[Judged]) -> list[float]:
    """Where no pair is a denial, a denial shares the bias of saying."""
    found, verdicts = map(np.concatenate, zip(*judged))
    own_bias = verdicts.max() > SAYS

    def whole(free: np.ndarray) -> list[float]:
        return [free[0], free[1], free[2] if own_bias else free[1]]

    def loss(free: np.ndarray) -> float:
        scale, *biases = whole(free)
        return -log_softmax(scale * found.astype(float) + [0, *biases], axis=1)[range(len(found)), verdicts].mean()

    return [round(float(value), 3) for value in whole(minimize(loss, [1.0, 0.0, 0.0]).x)]


def calibrate(drills: Sequence[Drill], skim: Head) -> dict[str, list[float]]:
    said = [drill for drill in drills if drill.lesson.fold is not None and drill.videos]
    quotes = [video for task in threads().map(lambda drill: list(judged_quotes(drill, skim)), said) for video in task]
    reports = [
        _against(turn["said"], turn["steps"], [turn["done"]], Voice.FOLLOWER, fold_of_recipe(turn["task"]))
        for turn in left_out_turns()
    ]
    names = [
        _against(label, list(map(clean, task["steps"])), right, Voice.NAME)
        for task in matched_tasks()
        for label, right in zip(task["labels"], task["right"])
    ]
    return {voice.name: _fitted(judged) for voice, judged in zip(Voice, (quotes, reports, names))}
