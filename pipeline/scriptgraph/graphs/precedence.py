"""What must come before what, from paths in which people make mistakes."""

from collections.abc import Sequence

import networkx as nx
import numpy as np

from scriptgraph.core.records import Route
from scriptgraph.graphs.schema import Relation
from scriptgraph.graphs.shares import before_counts, claim, wilson
from scriptgraph.models.protocol import done_matrix

_NEARLY_ALL = 0.8
_MOST_TOLERATED = 0.25


def slip_rate(paths: Sequence[Route], before: np.ndarray) -> float:
    """The share of paths with what can only be a mistake.

    That is leaving out a step that nearly all do, or reversing a pair that nearly all keep in order with
    other steps between. Two neighbours swapped tell nothing: that may be a free choice.
    """
    both = before + before.T
    usual = (before >= _NEARLY_ALL * both) & (both > 0)
    distant = usual & (usual.astype(float) @ usual >= 2)
    done = done_matrix(paths, len(before))[:, :-1]
    omits = ~done[:, done.mean(axis=0) >= _NEARLY_ALL].all(axis=1)
    reverses = np.array([np.tril(distant[np.ix_(path, path)]).any() for path in paths])
    return max(int((omits | reverses).sum()) - 1, 0) / len(paths)  # one odd path shows no habit


def requirements(paths: Sequence[Route], size: int, min_share: float, free: set[frozenset[int]]) -> list[Relation]:
    """The transitively reduced order. A pair may be broken by about half as many paths as show other slips."""
    before = before_counts(paths, size)
    both = before + before.T
    tolerated = min(slip_rate(paths, before) / 2, _MOST_TOLERATED)
    order = nx.DiGraph()
    follows = np.eye(size, dtype=bool)  # the closure so far, to refuse a pair that would close a cycle
    pairs = np.argwhere((before > before.T) & (before >= 2)).tolist()
    for a, b in sorted(pairs, key=lambda pair: -wilson(before[pair[0], pair[1]], both[pair[0], pair[1]])[0]):
        broken = before[b, a]
        holds = broken <= tolerated * both[a, b] or wilson(broken, both[a, b])[1] < min_share
        if holds and not follows[b, a] and frozenset((a, b)) not in free:
            order.add_edge(a, b)
            if not follows[a, b]:
                follows |= np.outer(follows[:, a], follows[b])
    return [
        claim("requires", (a, b), before[a, b], both[a, b]) for a, b in sorted(nx.transitive_reduction(order).edges)
    ]
