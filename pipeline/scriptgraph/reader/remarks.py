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


class Matcher:
    def __init__(self, steps: Sequence[str], reader: Reader | None = None) -> None:
        self._steps, self._reader = steps, reader or Reader()

    def _several(self, parts: Sequence[str], whole: np.ndarray, expected: np.ndarray) -> dict[int, float]:
        """The step of each clause. Only those that the `whole` remark says count, since a negation can span clauses."""
        likely, found = np.flatnonzero(whole >= _ONE_OF_SEVERAL), {}
        for part in parts if len(parts) > 1 and len(likely) > 1 else ():
            own = chances_of(part, [self._steps[step] for step in likely.tolist()], Voice.FOLLOWER, self._reader)
            chances = _weighed(one_of(own), expected[likely])
            if chances.max() >= _SURE_OF_A_PART:
                found[int(likely[chances.argmax()])] = float(chances.max())
        return found

    def match(self, remark: str, expected: np.ndarray | None = None) -> Matched:
        """`expected` [K] is how likely each step was beforehand, in any unit."""
        expected = np.ones(len(self._steps)) if expected is None else expected
        if not (parts := clauses(remark)):
            return Matched()
        whole = chances_of(remark, self._steps, Voice.FOLLOWER, self._reader)
        if len(several := self._several(parts, whole, expected)) > 1:
            return Matched(tuple(several.items()))
        chances = _weighed(one_of(whole), expected)
        ranked = [(step, float(chances[step])) for step in np.argsort(-chances, kind="stable")[:3].tolist()]
        if ranked[0][1] >= _ENOUGH and ranked[0][1] >= _LEAD * max((chance for _, chance in ranked[1:]), default=0):
            return Matched((ranked[0],))
        doubtful = tuple(pair for pair in ranked if pair[1] >= _IN_DOUBT)
        return Matched(unsure=doubtful if sum(chance for _, chance in doubtful) >= _ENOUGH else ())
