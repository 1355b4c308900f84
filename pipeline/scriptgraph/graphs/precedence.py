"""What must come before what, from paths in which people make mistakes."""

from collections.abc import Sequence

import networkx as nx
import numpy as np

from scriptgraph.core.records import Pair
from scriptgraph.core.shares import wilson


def reduced_order(holds: np.ndarray, before: np.ndarray, fixed: Sequence[Pair] = ()) -> list[Pair]:
    """The `fixed` pairs, then those that hold, surest first and unless they close a cycle; transitively reduced."""
    both = before + before.T
    found = np.argwhere(holds & (before > before.T) & (before >= 2)).tolist()
    found.sort(key=lambda pair: -wilson(before[pair[0], pair[1]], both[pair[0], pair[1]])[0])
    order, follows = nx.DiGraph(), np.eye(len(before), dtype=bool)  # the closure so far
    for a, b in (*fixed, *found):
        if not follows[b, a] and not follows[a, b]:
            order.add_edge(a, b)
            follows[follows[:, a]] |= follows[b]
    return sorted(nx.transitive_reduction(order).edges)
