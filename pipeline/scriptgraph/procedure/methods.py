"""Rival methods, as a mixture over the videos: each takes one way, the other or neither, and seldom both.

A way is a set of steps, and a video takes it if it shows any of them. Pooling matters where hearing is poor: no two
single steps may be heard often enough to tell that they never meet, while their ways are.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy.special import xlogy

from scriptgraph.procedure.observations import Observations
from scriptgraph.records import Route

_BOTH_ANYWAY = 0.1  # how often rivals meet, beside how often chance would have them meet
_AGAINST = 5.5  # the prior log odds against two given steps being rivals
_IN_A_MENU = 2.0  # the prior log odds for it, where an article words them like options
_JOINS = 1.5  # the log likelihood that a further step must add to a way
_SEED = 1.0  # the log likelihood of a pair from which ways are grown
_MAX_SEEDS = 30


def _apartness(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """[A, B]: the log likelihood of two ways being rivals, less that of their being independent.

    The arguments [V, A] and [V, B] say which videos take each way.
    """
    total = len(first)
    a = first.sum(axis=0)[:, None]
    b = second.sum(axis=0)
    both = first.T.astype(float) @ second.astype(float)
    by_chance = a * b / total
    counts = (both, a - both, b - both, total - a - b + both)

    def likelihood(meetings: np.ndarray) -> np.ndarray:
        expected = (meetings, a - meetings, b - meetings, total - a - b + meetings)
        return np.sum([xlogy(count, np.maximum(mean, 1e-9)) for count, mean in zip(counts, expected)], axis=0)

    if_rivals = likelihood(np.maximum(_BOTH_ANYWAY * by_chance, np.minimum(a + b - total + 0.1, by_chance)))
    # Two steps that nearly everybody does cannot keep apart, however they try.
    return np.where(a + b > (1 + _BOTH_ANYWAY) * total, -total, if_rivals - likelihood(by_chance))


def _grown(shown: np.ndarray, seed: Sequence[int]) -> tuple[list[list[int]], float]:
    """Two ways that start from a step each and take in steps while that parts the videos better, and their evidence."""
    ways = [[step] for step in seed]
    evidence = float(_apartness(shown[:, ways[0]], shown[:, ways[1]])[0, 0])
    while True:
        takes = [shown[:, way].max(axis=1, keepdims=True) for way in ways]
        widened = np.array([_apartness(shown | takes[side], takes[1 - side])[:, 0] for side in (0, 1)])
        side, step = np.unravel_index(widened.round(6).argmax(), widened.shape)
        if widened[side, step] < evidence + _JOINS:
            return ways, evidence - _JOINS * (sum(map(len, ways)) - 2)
        ways[side].append(int(step))
        evidence = float(widened[side, step])


def rivalry(seen: Observations, menus: Sequence[Route]) -> np.ndarray:
    """[K, K]: the log odds that two steps belong to rival methods."""
    size = seen.shown.shape[1]
    prior = np.full((size, size), -_AGAINST)
    if not len(seen.shown):
        return prior
    for a, b in (pair for menu in menus for pair in combinations(menu, 2)):
        prior[a, b] = prior[b, a] = _IN_A_MENU
    alone = _apartness(seen.shown, seen.shown)
    evidence = alone.copy()
    seeds = np.argwhere(np.triu(alone > _SEED, 1)).tolist()
    for seed in sorted(seeds, key=lambda pair: -round(alone[pair[0], pair[1]], 6))[:_MAX_SEEDS]:
        (one, other), pooled = _grown(seen.shown, seed)
        across = np.ix_(one, other)
        evidence[across] = np.where(alone[across] > 0, np.maximum(evidence[across], pooled), evidence[across])
    return seen.discounted(np.maximum(evidence, evidence.T), 0) + prior
