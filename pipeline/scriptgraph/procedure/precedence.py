"""What must come before what: the simplest order that the pairs bear out.

    worth(order) = sum of its pairs' log odds of being fixed - cost * (its direct requirements + its loose ends)

A step that may be done at any time is, by chance, nearly always after some early steps. Pair by pair, those look like
requirements. Together they are many weak ones, which do not repay their cost.
"""

from collections.abc import Sequence

import numpy as np

from scriptgraph.records import Pair

_COST = 3.0  # of a direct requirement, in log odds
_LOOSE_END = 0.5  # of a step with nothing before it or nothing after it, as a share of that


def true_pairs(matrix: np.ndarray) -> list[Pair]:
    return [(a, b) for a, b in np.argwhere(matrix).tolist()]


def closure(pairs: Sequence[Pair], size: int) -> np.ndarray:
    """[K, K]: the row's step comes first. A pair that would close a cycle with those before it is passed over."""
    reaches = np.eye(size, dtype=bool)
    for a, b in pairs:
        if not reaches[b, a] and not reaches[a, b]:
            reaches[reaches[:, a]] |= reaches[b]
    return reaches & ~np.eye(size, dtype=bool)


def _between(order: np.ndarray) -> np.ndarray:
    """[K, K]: the number of steps that lie between two."""
    return order.astype(np.float32) @ order.astype(np.float32)


def direct_pairs(order: np.ndarray) -> list[Pair]:
    """The transitive reduction."""
    return true_pairs(order & (_between(order) == 0))


def misplaced(wrong: np.ndarray, order: Sequence[int]) -> list[Pair]:
    """One of the `wrong` pairs [K, K] for each of the few steps of `order` that explain them all.

    A step that comes ten places late is wrong against ten others. It is paired with the farthest of them.
    """
    left = (wrong | wrong.T)[np.ix_(order, order)]
    found = []
    while left.any():
        place = left.sum(axis=0).argmax()
        farthest = (left[place] * np.abs(np.arange(len(order)) - place)).argmax()
        pair = order[place], order[farthest]
        found.append(pair if wrong[pair] else pair[::-1])
        left[place] = left[:, place] = False
    return found


def surest_order(log_odds: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """[K, K], closed. It has each of the `wanted` pairs that goes against no surer ones."""
    return closure(sorted(true_pairs(wanted), key=lambda pair: -round(log_odds[pair], 6)), len(wanted))


def simplest_order(log_odds: np.ndarray, borne_out: np.ndarray) -> np.ndarray:
    """[K, K], closed. From all the pairs that are `borne_out`, it lets go of one direct requirement at a time.

    Each direct requirement that is left is borne out.
    """
    order = surest_order(log_odds, borne_out)
    between = _between(order)
    while True:
        first, second = np.nonzero(order & (between == 0))
        # Letting go of a < b makes p < b direct if only a lay between them, and likewise a < s if only b did.
        exposed = (order[:, first] & (between[:, second] == 1)).sum(axis=0)
        exposed += (order[second] & (between[first] == 1)).sum(axis=1)
        loosened = (order[first].sum(axis=1) == 1).astype(int) + (order[:, second].sum(axis=0) == 1)
        gain = _COST * (1 - exposed - _LOOSE_END * loosened) - log_odds[first, second]
        gain[~borne_out[first, second]] = np.inf
        if not (gain > 0).any():
            return order
        best = gain.round(6).argmax()
        a = first[best]
        b = second[best]
        order[a, b] = False
        between[order[:, a], b] -= 1
        between[a, order[b]] -= 1
