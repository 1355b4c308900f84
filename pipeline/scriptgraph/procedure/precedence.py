"""What must come before what: the simplest order that the pairs bear out.

    worth(order) = sum of its pairs' log odds of being fixed - cost * (its direct requirements + its loose ends)

A step that may be done at any time is, by chance, nearly always after some early steps. Pair by pair, those look like
requirements. Together they are many weak ones, which do not repay their cost.
"""

from collections.abc import Sequence

import numpy as np

from scriptgraph.records import Pair

# in log odds; a step with nothing before it, or nothing after, as a share of that
_COST = 3.0
_LOOSE_END = 0.5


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


def simplest_order(log_odds: np.ndarray, borne_out: np.ndarray, fixed: np.ndarray) -> np.ndarray:
    """[K, K], closed. From all the pairs that are `borne_out`, it lets go of one direct requirement at a time.

    Each direct requirement that is left is borne out, or is one of the user's `fixed` pairs.
    """
    surest_first = sorted(true_pairs(borne_out), key=lambda pair: -round(log_odds[pair], 6))
    order = closure([*direct_pairs(fixed), *surest_first], len(fixed))
    between = _between(order)
    while True:
        first, second = np.nonzero(order & (between == 0) & ~fixed)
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
