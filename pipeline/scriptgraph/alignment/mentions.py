"""From where a video's steps may be to its mentions: a time, a calibrated score, and a quote if the step was heard."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import expit

from scriptgraph.alignment.evidence import Evidence
from scriptgraph.alignment.hearing import Hearing, quote
from scriptgraph.alignment.locating import Located, moment_features, peaks
from scriptgraph.alignment.ordering import ranked
from scriptgraph.alignment.weights import Weights, linear
from scriptgraph.core.config import NarrationParams
from scriptgraph.core.records import Mention

_NEAR_SECONDS = 8  # a step's words lie this close to its place
_REPEAT_SECONDS = 30


def _without_conflicts(steps: np.ndarray, merit: np.ndarray, conflicts: Sequence[tuple[int, int]]) -> np.ndarray:
    clashes = set(map(frozenset, conflicts))
    kept: list[int] = []
    for step in sorted(steps.tolist(), key=lambda step: -round(merit[step], 6)):
        if not any(frozenset((step, other)) in clashes for other in kept):
            kept.append(step)
    return np.array(sorted(kept), dtype=int)


def _best_passages(order: Sequence[int], chances: np.ndarray) -> list[int]:
    """A passage for each step, in that order, with the greatest total."""
    best_so_far, totals = np.zeros(len(chances)), []
    for step in order:
        totals.append(best_so_far + chances[:, step])
        best_so_far = np.maximum.accumulate(totals[-1])
    passages = [len(chances) - 1]
    for total in reversed(totals):
        passages.append(int(total[: passages[-1] + 1].argmax()))
    return passages[:0:-1]


def _repeats(first: dict[int, int], borne_out: np.ndarray, time: np.ndarray, least: float) -> Iterator[tuple[int, int]]:
    latest = dict(first)
    for at in np.flatnonzero(borne_out.max(axis=1) >= least).tolist():
        step = int(borne_out[at].argmax())
        if step in latest and time[at] > time[latest[step]] + _REPEAT_SECONDS:
            yield step, at
            latest[step] = at


def find_mentions(evidence: Evidence, located: Located, weights: Weights, params: NarrationParams) -> list[Mention]:
    passages, time, every = evidence.speech.passages, evidence.time, np.arange(len(located.done))
    moment = linear(weights.moment, moment_features(evidence, located))
    hearing = Hearing(evidence, weights)
    chances, near, borne_out = expit(moment), peaks(evidence, located), hearing.chances(moment)

    def best_words(step: int, at: int) -> int | None:
        """The passage near this one that bears the step out, if any does."""
        likely = chances[:, step] >= params.min_score / 2
        nearby = borne_out[:, step] * likely * (np.abs(time - time[at]) <= _NEAR_SECONDS)
        return int(nearby.argmax()) if nearby.max() >= params.heard else None

    likeliest = near.argmax(axis=0)
    expected = (located.done >= params.presence) & (chances[likeliest, every] >= params.min_score)
    spoken = np.array([best_words(step, at) is not None for step, at in enumerate(likeliest)])
    steps = _without_conflicts(
        np.flatnonzero(expected | spoken), located.done + spoken, evidence.topic.library.conflicts
    )

    # The order that gets most pairs right. Taking each step's best passage alone gets many more wrong.
    where = located.where[:, steps]
    order = steps[ranked((where.cumsum(axis=0) - where / 2).T @ where)].tolist()
    places = dict(zip(order, _best_passages(order, near)))
    heard = {step: words for step, at in places.items() if (words := best_words(step, at)) is not None}

    def mention(step: int, at: int, score: float, is_heard: bool) -> Mention:
        words = quote(passages, at) if is_heard else ""
        return Mention(step, passages[at].start, passages[at].end, round(float(score), 3), words, is_heard)

    found = [
        mention(step, at, chances[at, step], step in heard)
        for step, at in (places | heard).items()
        if step in heard or expected[step]
    ]
    # A step is located once, so a repeat has to stand on its words, as if the moment were an even chance.
    again = hearing.chances(np.zeros_like(moment))
    for step, at in _repeats(heard, again, time, (1 + params.heard) / 2):
        found.append(mention(step, at, evidence.sounds[at, step], True))
    return sorted(found, key=lambda one: one.start)
