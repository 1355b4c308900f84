"""Which steps a remark says are done."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scriptgraph.reader.choosing import chances_of, one_of
from scriptgraph.reader.pairs import Voice
from scriptgraph.reader.reading import Reader
from scriptgraph.text.remarks import clauses

_ENOUGH, _LEAD, _IN_DOUBT = 0.1, 1.3, 0.06
_ONE_OF_SEVERAL, _SURE_OF_A_PART = 0.25, 0.7


@dataclass(frozen=True, slots=True)
class Matched:
    done: tuple[tuple[int, float], ...] = ()  # each step with its probability, in the order told
    unsure: tuple[tuple[int, float], ...] = ()


def _weighed(chances: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """What is expected chooses among the steps. It never turns chatter into a step."""
    weighed = chances * expected
    return weighed * chances.sum() / (weighed.sum() or 1)


def _several(parts: Sequence[str], steps: dict[int, str], expected: np.ndarray, reader: Reader) -> dict[int, float]:
    """The step of each clause, among these."""
    ids, found = list(steps), {}
    for part in parts if len(parts) > 1 and len(steps) > 1 else ():
        chances = _weighed(one_of(chances_of(part, list(steps.values()), Voice.FOLLOWER, reader)), expected[ids])
        if chances.max() >= _SURE_OF_A_PART:
            found[ids[chances.argmax()]] = float(chances.max())
    return found


def match_remark(remark: str, steps: Sequence[str], reader: Reader, expected: np.ndarray | None = None) -> Matched:
    """`expected` [K] is how likely each step was beforehand, in any unit."""
    expected = np.ones(len(steps)) if expected is None else expected
    if not (parts := clauses(remark)):
        return Matched()
    whole = chances_of(remark, steps, Voice.FOLLOWER, reader)
    # Only the steps that the whole remark says count, since a negation can span clauses.
    likely = {step: text for step, text in enumerate(steps) if whole[step] >= _ONE_OF_SEVERAL}
    if len(several := _several(parts, likely, expected, reader)) > 1:
        return Matched(tuple(several.items()))
    chances = _weighed(one_of(whole), expected)
    ranked = [(step, float(chances[step])) for step in np.argsort(-chances, kind="stable")[:3].tolist()]
    if ranked[0][1] >= _ENOUGH and ranked[0][1] >= _LEAD * max((chance for _, chance in ranked[1:]), default=0):
        return Matched((ranked[0],))
    doubtful = tuple(pair for pair in ranked if pair[1] >= _IN_DOUBT)
    return Matched(unsure=doubtful if sum(chance for _, chance in doubtful) >= _ENOUGH else ())
