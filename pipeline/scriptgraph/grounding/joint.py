"""Aligning all of a task's videos together.

Each step of each video is in one window or skipped. Beliefs about which are refined in turns with the task's
wording and order, which are learned from those beliefs (mean-field EM). docs/method.md has the reasons.
"""

from collections.abc import Sequence

import numpy as np

from scriptgraph.core.config import NarrationParams
from scriptgraph.core.records import Library, Mention
from scriptgraph.grounding.evidence import Evidence
from scriptgraph.grounding.order import Order
from scriptgraph.grounding.timeline import Timeline

_ROUNDS, _RAMP, _SWEEPS = 8, 5, 2
_HABIT = 0.4  # weight of the task's usual order, against this video's own, when its steps are ranked
_DELAY_SECONDS, _PEAK_SECONDS = 3.0, 5.0  # people say a thing just before they do it
SAID = 0.42  # `Evidence.spoken` above this is a plain mention
_CLEARLY_SAID = 0.65
_REPEAT_SECONDS = 30
_COMMON_SHARE = 0.3
_SAID_SLOPE, _COMMON_ODDS, _FIT_SLOPE = 10.0, 2.3, 0.7


def _sigmoid(logits: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-logits))


def support(timeline: Timeline, evidence: Evidence) -> np.ndarray:
    """[K]: the share of the other videos that bear out one which plainly speaks of the step."""
    speaking = (timeline.max(evidence.spoken) > SAID).sum(axis=0)
    others = len(timeline.lengths) - 1
    return np.maximum(speaking - 1, 0) / others if others else speaking


def _infer(timeline: Timeline, evidence: Evidence, order: Order) -> tuple[np.ndarray, np.ndarray]:
    """Where each step is, given that it is done [N, K], and the chance that it is done [V, K]."""
    # A step that many videos speak of is often done with few words; a rare one has to be heard.
    common = np.minimum(support(timeline, evidence) / _COMMON_SHARE, 1)
    expected = _SAID_SLOPE * (timeline.max(evidence.spoken) - SAID) + _COMMON_ODDS * common
    done = _sigmoid(expected)[timeline.video]
    scores = evidence.scores()
    fit = np.zeros_like(scores)

    def locate() -> np.ndarray:
        total = scores + order.place_scores() + fit
        weights = np.exp(total - timeline.max(total)[timeline.video])
        return weights / timeline.sum(weights)[timeline.video]

    for number in range(_ROUNDS):
        if number:
            belief = locate() * done
            order.learn(belief)
            scores = evidence.scores(belief)
        for _ in range(_SWEEPS):
            # Order gains weight gradually. At full weight from the start, a wrong article order confirms itself.
            fit = (fit + order.pair_scores(locate() * done) * min(1, (number + 1) / _RAMP)) / 2
    where = locate()
    heard = timeline.sum(where * scores)
    return where, _sigmoid(expected + _FIT_SLOPE * (heard - heard.mean()))


def _ranked(steps: list[int], where: np.ndarray, usually_before: np.ndarray) -> list[int]:
    """The order that gets most pairs right. Taking each step's best window alone gets many more wrong."""
    before = (1 - _HABIT) * (where.cumsum(axis=0) - where / 2).T @ where + _HABIT * usually_before
    ranked = sorted(steps, key=lambda step: round(before[steps, step].sum(), 6))
    for _ in steps:
        for place in range(len(ranked) - 1):
            a, b = ranked[place : place + 2]
            if before[b, a] > before[a, b] + 1e-6:
                ranked[place : place + 2] = b, a
    return ranked


def _best_windows(ranked: list[int], peaks: np.ndarray) -> list[int]:
    """A window for each step, in that order, with the greatest total."""
    best_so_far, totals = np.zeros(len(peaks)), []
    for step in ranked:
        totals.append(best_so_far + peaks[:, step])
        best_so_far = np.maximum.accumulate(totals[-1])
    windows = [len(peaks) - 1]
    for total in reversed(totals):
        windows.append(int(total[: windows[-1] + 1].argmax()))
    return windows[:0:-1]


def _repeats(first: dict[int, int], spoken: np.ndarray, time: np.ndarray) -> list[tuple[int, int]]:
    latest, repeats = dict(first), []
    for window in np.flatnonzero(spoken.max(axis=1) > _CLEARLY_SAID).tolist():
        step = int(spoken[window].argmax())
        if step in latest and time[window] > time[latest[step]] + _REPEAT_SECONDS:
            repeats.append((step, window))
            latest[step] = window
    return repeats


def align(timeline: Timeline, evidence: Evidence, library: Library, params: NarrationParams) -> list[Sequence[Mention]]:
    order = Order(timeline, library)
    where, done = _infer(timeline, evidence, order)
    peaks = timeline.blur(_PEAK_SECONDS, _DELAY_SECONDS) @ where
    conflicts = {frozenset(pair) for pair in library.conflicts}
    mentions: list[Sequence[Mention]] = []
    for span, chances in zip(timeline.spans(), done):
        steps: list[int] = []
        for step in np.argsort(-chances.round(6), kind="stable").tolist():
            if chances[step] >= params.presence and not any(frozenset((step, other)) in conflicts for other in steps):
                steps.append(step)
        ranked = _ranked(steps, where[span], order.usually_before)
        first = dict(zip(ranked, _best_windows(ranked, peaks[span])))
        found = sorted(
            [*first.items(), *_repeats(first, evidence.spoken[span], timeline.time[span])], key=lambda pair: pair[1]
        )
        windows = timeline.windows[span]
        mentions.append(
            [
                Mention(step, windows[at].start, windows[at].end, round(float(chances[step]), 3), windows[at].text)
                for step, at in found
            ]
        )
    return mentions
