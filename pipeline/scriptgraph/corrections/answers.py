"""A user's answers on quotes stand, and shift the chances of the quotes that are like them.

    chance'(q) = sigmoid(logit chance(q) + f(q))
    f ~ GP(0, k),    k(q, r) = a + [same step] (b + c * cosine of their words)

f is the posterior's mode given the answers, found by Newton's method.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import filterfalse
from typing import Any, NamedTuple

import numpy as np
from more_itertools import flatten, map_reduce
from scipy.special import expit, logit

from scriptgraph.arrays import bag
from scriptgraph.records import IN_USE, Cue, Denial, Grounding, Mention, by_video
from scriptgraph.text.words import stem_list

_TASK = 0.05  # a
_STEP = 0.5  # b
_WORDS = 6.0  # c
_UNREAD = 0.03  # the chance of words that were no candidate
_NEWTON_STEPS = 8
_SLACK = 0.5  # seconds


def is_at(moment: Mention | Denial | Cue, at: float | None) -> bool:
    return at is None or abs(moment.start - at) <= _SLACK or moment.start <= at < moment.end - _SLACK


class Answer(NamedTuple):
    """Whether the words at some time say a step. With no time, it is of the whole video."""

    video: str
    step: int
    at: float | None
    right: bool

    def spares(self, moment: Mention | Denial) -> bool:
        """Whether the answer is about something else."""
        return moment.step != self.step or not is_at(moment, self.at)


def _word_vectors(quotes: Sequence[Mention]) -> Any:
    """Sparse, and of unit length. A word weighs log(quotes / quotes that hold it)."""
    said = [stem_list(quote.text) for quote in quotes]
    held = bag(said, {word: column for column, word in enumerate(sorted(set(flatten(said))))})
    vectors = held * np.log((len(quotes) + 1) / held.sum(axis=0))
    return (vectors / (np.sqrt((vectors**2).sum(axis=1))[:, None] + 1e-9)).tocsr()


def _shifted(quotes: Sequence[Mention], judged: Sequence[Mention], right: Sequence[bool]) -> list[Mention]:
    every = [*judged, *quotes]
    count = len(judged)
    vectors = _word_vectors(every)
    steps = np.array([quote.step for quote in every])
    cosines = (vectors @ vectors[:count].T).toarray()
    kernel = _TASK + (steps[:, None] == steps[:count]) * (_STEP + _WORDS * cosines)  # [every, lessons]
    before = logit(np.clip([quote.chance or _UNREAD for quote in every], 0.01, 0.99))
    weights = np.zeros(count)
    for _ in range(_NEWTON_STEPS):  # towards weights = right - chances, where f = kernel @ weights
        chances = expit(before[:count] + kernel[:count] @ weights)
        slope = np.eye(count) + np.maximum(chances * (1 - chances), 0.1)[:, None] * kernel[:count]
        weights += np.linalg.solve(slope, right - chances - weights)
    after = expit(before + kernel @ weights)[count:].round(3).tolist()
    return [replace(quote, chance=chance) for quote, chance in zip(quotes, after)]


def with_mentions(video: Grounding, mentions: Iterable[Mention]) -> Grounding:
    """With these in place of its own, in time order. Whether it is silent is judged anew."""
    dropped = "" if video.dropped in IN_USE else video.dropped
    ordered = tuple(sorted(mentions, key=lambda mention: mention.start))
    return replace(video, mentions=ordered, dropped=dropped).marked_if_silent()


def _heard_anew(video: Grounding, least: float) -> Grounding:
    """By the rule of the aligner: a step's best quote has to be sure enough, and surer than its denial."""
    objections = {denial.step: denial.chance for denial in video.denials}
    mentions = list(video.mentions)
    for step, quotes in map_reduce(video.candidates, lambda quote: quote.step).items():
        best = max(quotes, key=lambda quote: quote.chance or 0)
        chance = best.chance or 0
        if chance >= least and chance > objections.get(step, 0):
            is_the_same = any(one.step == step and one.heard and one.start == best.start for one in mentions)
            mentions = [one for one in mentions if one.step != step or (is_the_same and one.start != best.start)]
            mentions.append(best)
        else:
            mentions = [one for one in mentions if one.step != step or not one.heard]
    return with_mentions(video, mentions)


def _confirmed(video: Grounding, quotes: Sequence[Mention]) -> Grounding:
    """A step is where the user says, and nowhere else that was only heard."""
    steps = {quote.step for quote in quotes}
    others = [one for one in video.mentions if one.step not in steps or video.labelled]
    candidates = tuple(one for one in video.candidates if one.step not in steps)
    sure = (replace(quote, chance=1.0, score=1.0) for quote in quotes)
    return with_mentions(replace(video, candidates=candidates), [*others, *sure])


def taught(
    videos: Sequence[Grounding], answers: Sequence[Answer], least: float, look_up: Callable[[Answer], Mention | None]
) -> tuple[list[Grounding], list[Answer]]:
    """The videos after the answers, and the answers that fit nothing. `look_up` gives the words at an answer's time."""
    by_id = by_video(videos)
    lessons = []
    idle = []
    confirmed: dict[str, list[Mention]] = {}
    for answer in dict.fromkeys(answers):
        video = by_id[answer.video]
        quote = next(filterfalse(answer.spares, video.candidates), None)
        if not answer.right:
            by_id[answer.video] = video.keeping(answer.spares)
            if by_id[answer.video] == video:
                idle.append(answer)
        elif quote := quote or look_up(answer):
            confirmed.setdefault(answer.video, []).append(quote)
        else:
            idle.append(answer)
        if quote and answer.at is not None:
            lessons.append((quote, answer.right))
    if lessons:
        shifted = iter(_shifted([quote for video in by_id.values() for quote in video.candidates], *zip(*lessons)))
        for name, video in by_id.items():
            if candidates := tuple(next(shifted) for _ in video.candidates):
                by_id[name] = _heard_anew(replace(video, candidates=candidates), least)
    for name, quotes in confirmed.items():
        by_id[name] = _confirmed(by_id[name], quotes)
    return list(by_id.values()), idle
