"""Which steps a remark says are done. `python -m benchmarks.reports fit` fits the weights."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import softmax

from scriptgraph.alignment.scale import Scale, measure_scale
from scriptgraph.alignment.weights import Features, Head, linear
from scriptgraph.core.config import load_params
from scriptgraph.core.remarks import is_idle, reports
from scriptgraph.core.wording import contradicts, words
from scriptgraph.embedding.backends import light_encoder
from scriptgraph.embedding.encoder import Embed
from scriptgraph.graphs.lookup import respelled, roots

WEIGHTS = Path(__file__).with_name("weights.json")
_SURE, _LEAD, _SURE_OF_A_PART, _IN_DOUBT = 0.25, 1.4, 0.85, 0.15
_MOST_WORDS = 6
_LONGEST = 1_000  # characters of a report that the encoder could read


@dataclass(frozen=True, slots=True)
class Matched:
    done: tuple[tuple[int, float], ...] = ()  # each step with its probability, in the order told
    unsure: tuple[tuple[int, float], ...] = ()


@cache
def _tools() -> tuple[Embed, Scale, Head]:
    embed = light_encoder(load_params().encoder)
    return embed, measure_scale(embed), json.loads(WEIGHTS.read_bytes())


class Matcher:
    def __init__(self, steps: Sequence[str]) -> None:
        self._embed, self._scale, self._weights = _tools()
        self._steps, self._vectors, self._words = steps, self._embed(steps), list(map(roots, steps))
        self._uses = Counter(word for step in self._words for word in sorted(step))
        self._word_vectors = self._embed(list(self._uses) or [""])
        self._columns = [[at for at, word in enumerate(self._uses) if word in step] for step in self._words]

    def _of_like_meaning(self, unknown: Sequence[str]) -> np.ndarray:
        """[K]: `fridge` is near `refrigerate`. Each word that no step has counts by the likest word of each step."""
        if not (unknown and self._uses):
            return np.zeros(len(self._steps))
        likeness = np.maximum(self._scale.likeness(self._embed(unknown) @ self._word_vectors.T) - 0.5, 0)
        return np.array([likeness[:, columns].max(axis=1, initial=0).sum() for columns in self._columns])

    def features(self, report: str) -> Features:
        """[K + 1] each. The last place is for none of the steps."""
        said = respelled(" ".join(word for word in words(report) if not is_idle(word)), self._uses)
        rarity = {word: 1 / self._uses[word] if word in self._uses else 0.5 for word in sorted(said)}
        shared = np.array([sum(weight for word, weight in rarity.items() if word in step) for step in self._words])
        of_steps = {
            "likeness": self._scale.likeness(self._vectors @ self._embed([report])[0]),
            "share_of_the_words_said": shared / (sum(rarity.values()) + 0.5),
            "words_of_like_meaning": self._of_like_meaning(
                [word for word in rarity if word not in self._uses][:_MOST_WORDS]
            ),
            "contradiction": [contradicts(report, step) for step in self._steps],
        }
        return {name: np.r_[values, 0.0] for name, values in of_steps.items()} | {"none": np.r_[0 * shared, 1.0]}

    def _chances(self, report: str, expected: np.ndarray) -> np.ndarray:
        scores = linear(self._weights, self.features(report[:_LONGEST]))
        chances = softmax(scores)[:-1]
        # What is expected chooses among the steps. It never turns chatter into a step.
        weighed = chances * expected
        return weighed * chances.sum() / (weighed.sum() or 1)

    def match(self, remark: str, expected: np.ndarray | None = None) -> Matched:
        """`expected` [K] is how likely each step was beforehand, in any unit."""
        expected = np.ones(len(self._steps)) if expected is None else expected
        if not (told := [report for report in reports(remark) if not is_idle(report)]):
            return Matched()
        if len(told) > 1:
            parts = [self._chances(report, expected) for report in told]
            several = {int(part.argmax()): float(part.max()) for part in parts if part.max() >= _SURE_OF_A_PART}
            if len(several) > 1:
                return Matched(tuple(several.items()))
        chances = self._chances(". ".join(told), expected)
        ranked = [(step, float(chances[step])) for step in np.argsort(-chances, kind="stable")[:3].tolist()]
        if ranked[0][1] >= _SURE and ranked[0][1] >= _LEAD * max((chance for _, chance in ranked[1:]), default=0):
            return Matched((ranked[0],))
        doubtful = tuple(pair for pair in ranked if pair[1] >= _IN_DOUBT)
        return Matched(unsure=doubtful if sum(chance for _, chance in doubtful) >= _SURE else ())
