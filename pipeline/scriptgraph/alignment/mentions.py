"""From where a video's steps may be to its mentions: a time, a calibrated score, and a quote if the step was heard."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import expit

from scriptgraph.alignment.evidence import Evidence
from scriptgraph.alignment.locating import Located, moment_features, peaks
from scriptgraph.alignment.ordering import ranked
from scriptgraph.alignment.weights import Weights, linear
from scriptgraph.core.config import NarrationParams
from scriptgraph.core.records import Cue, Mention

_NEAR_SECONDS = 8  # a step's words lie this close to its place
_REPEAT_SECONDS = 30
_WARNS = re.compile(r"\b(?:never|avoid|don't (?:ever )?(?:use|mix)|do not (?:use|mix)|instead of)\b", re.IGNORECASE)


def _quote(passages: Sequence[Cue], at: int) -> str:
    return " ".join(passage.text for passage in passages[max(at - 1, 0) : at + 2] if passage.text)


def _hearing(evidence: Evidence) -> np.ndarray:
    """[N, K]: the chance that the words bear the step out. To warn against a thing is not to do it."""
    warns = np.array([[bool(_WARNS.search(passage.text))] for passage in evidence.speech.passages])
    is_warning = np.array([bool(_WARNS.search(text)) for text in evidence.topic.library.texts])
    return evidence.heard * (~warns | is_warning)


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


def _repeats(first: dict[int, int], hearing: np.ndarray, time: np.ndarray, least: float) -> Iterator[tuple[int, int]]:
    latest = dict(first)
    for at in np.flatnonzero(hearing.max(axis=1) >= least).tolist():
        step = int(hearing[at].argmax())
        if step in latest and time[at] > time[latest[step]] + _REPEAT_SECONDS:
            yield step, at
            latest[step] = at


def find_mentions(evidence: Evidence, located: Located, weights: Weights, params: NarrationParams) -> list[Mention]:
    passages, time, every = evidence.speech.passages, evidence.time, np.arange(len(located.done))
    chances = expit(linear(weights.moment, moment_features(evidence, located)))
    near, hearing = peaks(evidence, located), _hearing(evidence)

    def best_words(step: int, at: int) -> int | None:
        """The passage near this one that bears the step out, if any does."""
        nearby = hearing[:, step] * (np.abs(time - time[at]) <= _NEAR_SECONDS)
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
    found = [
        (step, heard.get(step, at), step in heard) for step, at in places.items() if step in heard or expected[step]
    ]
    found += [(step, at, True) for step, at in _repeats(heard, hearing, time, (1 + params.heard) / 2)]
    return [
        Mention(
            step,
            passages[at].start,
            passages[at].end,
            round(float(chances[at, step]), 3),
            _quote(passages, at) if is_heard else "",
            is_heard,
        )
        for step, at, is_heard in sorted(found, key=lambda mention: mention[1])
    ]
