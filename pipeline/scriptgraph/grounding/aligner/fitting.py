"""Learning a task from its videos, by EM in which each video is aligned with what the *others* show.

A video that learned from itself would confirm its own first guess, and most surely when videos are few.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import add

import numpy as np
from scipy.special import softmax

from scriptgraph.grounding.aligner.emissions import Background, Emissions
from scriptgraph.grounding.aligner.model import TaskModel
from scriptgraph.grounding.aligner.ordering import weigh_list
from scriptgraph.grounding.aligner.posterior import Posterior, infer
from scriptgraph.grounding.aligner.statistics import Statistics, statistics_of
from scriptgraph.heads.linear import Weights
from scriptgraph.paths import listed_order
from scriptgraph.progress import log

_ROUNDS = 2  # without the list, and again with it


class Aligner:
    def __init__(self, background: Background, videos: Sequence[Emissions], weights: Weights) -> None:
        self.background, self.videos, self.weights = background, videos, weights
        self.order_prior = np.zeros((len(background.steps),) * 2)
        self.objective: list[float] = []  # after each round, the mean over videos and steps of log mean exp s(n, k)
        self._m_step([softmax(video.by_words, axis=0) for video in videos])

    def e_step(self) -> Iterator[tuple[Emissions, Posterior, Statistics]]:
        """For each video, the posterior given T less its own statistics."""
        for video, own in zip(self.videos, self._responsibilities):
            others = self.statistics - statistics_of(video, own)
            yield video, infer(video, others, self.order_prior, self.weights), others

    def _m_step(self, responsibilities: list[np.ndarray]) -> None:
        """T = the sum over the videos of their statistics under r(n, k)."""
        self._responsibilities = responsibilities
        self.statistics: Statistics = reduce(add, map(statistics_of, self.videos, responsibilities))

    def _rounds(self) -> None:
        for _ in range(_ROUNDS if len(self.videos) > 1 else 0):
            found = [posterior for _, posterior, _ in self.e_step()]
            self.objective.append(float(np.mean([posterior.log_evidence for posterior in found])))
            log.debug("%s: mean log evidence %.3f", self.background.library.task, self.objective[-1])
            self._m_step([posterior.responsibilities for posterior in found])

    def fit(self) -> TaskModel:
        """The list is judged by videos that were aligned without it. Otherwise they would confirm any list."""
        self._rounds()
        listed = listed_order(self.background.library.methods, len(self.background.steps))
        self.order_prior = weigh_list(listed, self.statistics.before * (len(self.videos) > 1))
        self._rounds()
        return TaskModel(self.background, self.statistics, self.order_prior)
