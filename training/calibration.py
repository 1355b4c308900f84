"""A scale and two biases for each voice, so that the reader's chances are right on tasks that it has not met."""

from collections.abc import Iterator

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from benchmarks.labels import matched_tasks
from benchmarks.narrated import TOLERANCE_SECONDS, cached_listener, read, said_cases, said_labels
from scriptgraph.reader.backend import Pair
from scriptgraph.reader.interface import Voice
from scriptgraph.reader.pairs import DENIES, NAMES, NEITHER, OUTPUTS, SAYS, WRONG
from scriptgraph.reader.passages import quote
from scriptgraph.text.instructions import clean
from training.examples import VERDICTS_BY_VOICE
from training.lessons import contrast_lessons

Judged = tuple[Pair, tuple[int, ...]]  # with the verdicts that are right
_OTHERWISE = (NEITHER, WRONG, NAMES)


def _quotes() -> Iterator[Judged]:
    """Those that the skim chooses in real narration."""
    for case in said_cases():
        labels = said_labels(case.task)["videos"]
        for reading in read(case)[1]:
            speech = reading.speech
            spans = {SAYS: case.truth[speech.video_id], DENIES: labels[speech.video_id]["denied"]}
            for at, step in np.argwhere(reading.verdicts.says).tolist():
                right = tuple(
                    verdict
                    for verdict, own in spans.items()
                    for marked, start, end in own
                    if marked == step and start - TOLERANCE_SECONDS <= speech.time[at] <= end + TOLERANCE_SECONDS
                )
                yield (quote(speech.wording, at), case.steps[step]), right or _OTHERWISE


def _contrasts(voice: Voice) -> Iterator[Judged]:
    """Each line with its own step, and with the one before."""
    for lesson in contrast_lessons(held_out=True):
        for one in lesson.contrasts:
            if right := VERDICTS_BY_VOICE[voice].get(one.kind):
                yield (one.words, lesson.steps[one.step][0]), right
                yield (one.words, lesson.steps[one.step - 1][0]), (NEITHER, NAMES)


def _names() -> Iterator[Judged]:
    for task in matched_tasks():
        for label, right in zip(task["labels"], task["right"]):
            for number, step in enumerate(task["steps"]):
                yield (label, clean(step)), (SAYS,) if number in right else (DENIES, *_OTHERWISE)


def _fitted(judged: Iterator[Judged], voice: Voice) -> list[float]:
    pairs, verdicts = zip(*judged)
    logits = cached_listener().reader.logits(pairs, voice)[:, OUTPUTS["verdict"]].astype(float)
    is_right = np.array([np.isin(range(logits.shape[1]), own) for own in verdicts])

    def biases(free: np.ndarray) -> np.ndarray:
        return np.array([0, free[1], free[2], free[2], 0])

    def loss(free: np.ndarray) -> float:
        chances = np.exp(log_softmax(free[0] * logits + biases(free), axis=1))
        return float(-np.log((chances * is_right).sum(axis=1)).mean() + 1e-4 * free[1:] @ free[1:])

    free = minimize(loss, [1.0, 0.0, 0.0]).x
    return np.r_[free[0], biases(free)].round(3).tolist()


def calibrate() -> dict[str, list[float]]:
    judged = {Voice.NARRATOR: _quotes(), Voice.NAME: _names()}
    return {voice.name: _fitted(judged.get(voice) or _contrasts(voice), voice) for voice in Voice}
