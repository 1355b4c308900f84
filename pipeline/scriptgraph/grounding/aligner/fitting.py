"""Learning a task from its videos, by EM in which each video is aligned with what the *others* show.

A video that learned from itself would confirm its own first guess, and most surely when videos are few.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import add

import numpy as np
from scipy.special import softmax

from scriptgraph.grounding.aligner.emissions import Evidence
from scriptgraph.grounding.aligner.model import Knowledge
from scriptgraph.grounding.aligner.ordering import listed_order, weigh_list
from scriptgraph.grounding.aligner.posterior import Located, locate
from scriptgraph.grounding.aligner.statistics import Tally, tally_of
from scriptgraph.grounding.aligner.topic import Topic
from scriptgraph.heads.linear import Weights
from scriptgraph.progress import log

_ROUNDS = 2  # without the list, and again with it


class Learner:
    def __init__(self, topic: Topic, videos: Sequence[Evidence], weights: Weights) -> None:
        self.topic, self.videos, self.weights = topic, videos, weights
        self.lean = np.zeros((len(topic.steps),) * 2)
        self.objective: list[float] = []  # after each round, the mean log evidence of a step in a video
        unknown = np.zeros(len(topic.steps))
        self._m_step([(softmax(video.by_words, axis=0), unknown) for video in videos])

    def e_step(self) -> Iterator[tuple[Evidence, Located, Tally]]:
        """Each video, located by what the others show."""
        for video, belief in zip(self.videos, self._beliefs):
            others = self.tally - tally_of(video, *belief)
            yield video, locate(video, others, self.lean, self.weights), others

    def _m_step(self, beliefs: list[tuple[np.ndarray, np.ndarray]]) -> None:
        self._beliefs = beliefs
        self.tally: Tally = reduce(add, (tally_of(video, *belief) for video, belief in zip(self.videos, beliefs)))

    def _rounds(self) -> None:
        for _ in range(_ROUNDS if len(self.videos) > 1 else 0):
            found = [located for _, located, _ in self.e_step()]
            self.objective.append(float(np.mean([located.log_evidence for located in found])))
            log.debug("%s: mean log evidence %.3f", self.topic.library.task, self.objective[-1])
            self._m_step([(located.belief, located.log_evidence) for located in found])

    def fit(self) -> Knowledge:
        """The list is judged by videos that were aligned without it. Otherwise they would confirm any list."""
        self._rounds()
        self.lean = weigh_list(listed_order(self.topic.library), self.tally.before * (len(self.videos) > 1))
        self._rounds()
        return Knowledge(self.topic, self.tally, self.lean)
