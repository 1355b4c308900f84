"""Rival methods, as a mixture over the videos: each takes one way, the other or neither, and seldom both.

A way is a set of steps, and a video takes it if it shows any of them. Pooling matters where hearing is poor: no two
single steps may be heard often enough to tell that they never meet, while their ways are.
"""

from collections.abc import Sequence

import numpy as np

from scriptgraph.procedure.observations import Observations
from scriptgraph.procedure.precedence import true_pairs
from scriptgraph.records import Route

_BOTH_ANYWAY = 0.1  # how often rivals meet, beside how often chance would have them meet
_AGAINST = 5.5  # the prior log odds against two given steps being rivals
_IN_A_MENU = 3.0  # the prior log odds for it, where an article words them like options
_JOINS = 1.5  # the log likelihood that each further step of a way costs
_MAX_SEEDS = 30  # the pairs around which ways are sought


def _apartness(takes: np.ndarray) -> np.ndarray:
    """[W, W]: the log likelihood of two ways being rivals, less that of their being independent.

    `takes` [V, W] says which videos take each way.
    """
    total = len(takes)
    b = takes.sum(axis=0)
    a = b[:, None]

    def table(both: np.ndarray) -> np.ndarray:
        return np.array([both, a - both, b - both, total - a - b + both]).clip(1e-9)

    by_chance = a * b / total
    if_rivals = np.log(table(_BOTH_ANYWAY * by_chance) / table(by_chance))
    evidence = (table(takes.T.astype(float) @ takes) * if_rivals).sum(axis=0)
    # Two steps that nearly everybody does cannot keep apart, however they try.
    return np.where(a + b > (1 + _BOTH_ANYWAY) * total, -total, evidence)


def rivalry(seen: Observations, menus: Sequence[Route]) -> np.ndarray:
    """[K, K]: the log odds that two steps belong to rival methods."""
    size = seen.shown.shape[1]
    prior = np.full((size, size), -_AGAINST)
    if not len(seen.shown):
        return prior
    for menu in menus:
        prior[np.ix_(menu, menu)] = _IN_A_MENU
    alone = _apartness(seen.shown)
    evidence = alone.copy()
    for a, b in sorted(true_pairs(np.triu(alone > 0)), key=lambda pair: -alone[pair])[:_MAX_SEEDS]:
        # A step's way holds the steps that go with it and shun its rival.
        ways = (alone[[b, a]] > 0) & (alone[[a, b]] < 0)
        pooled = _apartness(seen.shown @ ways.T)[0, 1] - _JOINS * (ways.sum() - 2)
        across = np.outer(*ways) & (alone > 0)
        evidence[across] = evidence[across].clip(pooled)
    return seen.discounted(np.maximum(evidence, evidence.T), 0) + prior
