"""From a path model to an adjacency matrix, and from that to the edges of a graph.

A matrix for K steps is [K + 1, K + 1]. Its last row is START and its last column is END.
"""

from collections.abc import Iterable
from itertools import pairwise
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from scriptgraph.params import DecodeParams
from scriptgraph.paths import move_counts, move_shares
from scriptgraph.prediction.scorers import Scorer
from scriptgraph.prediction.search import beam_search, sample_paths
from scriptgraph.records import Pair, PathSet

_MIN_FINISHED_SHARE = 0.05  # of the draws; with fewer at the end, the model has lost its way in a long library


Node = int | Literal["START", "END"]


class Edge(BaseModel, frozen=True):
    source: Node
    target: Node
    weight: float = Field(ge=0, le=1, description="The share of decoded paths that take it.")
    weak: bool = Field(default=False, description="Under the threshold, but restored to join a step to START or END.")
    videos: int = Field(default=0, description="The videos that take it.")

    @property
    def share(self) -> str:
        """The weight as it is shown everywhere."""
        return f"{self.weight:.0%}"


def adjacency(scorer: Scorer, task: PathSet, params: DecodeParams) -> np.ndarray:
    """The share of decoded paths that take each edge."""
    size = len(task.steps)
    if not task.paths:
        return move_shares((), size)
    if params.method == "beam":
        return move_shares((path for _, path in beam_search(scorer, [()], params.beams)[0]), size)
    # Draws keep to moves that somebody made, so that every edge has a video to show for itself.
    drawn = sample_paths(scorer, params.samples, move_counts(task.paths, size) > 0)
    return move_shares(drawn.elements() if drawn.total() >= _MIN_FINISHED_SHARE * params.samples else task.paths, size)


def cut(weights: np.ndarray, params: DecodeParams) -> set[Pair]:
    """The edges above the threshold, and the strongest others that it takes to join each kept step to both ends."""
    import networkx as nx  # slow to import, and reading a graph file needs only `Edge`

    size = len(weights) - 1
    is_drawn = weights > params.edge_threshold
    edges = {(a, b) for a, b in np.argwhere(is_drawn).tolist()}
    visits = weights[:size].sum(axis=1)
    kept = set(np.flatnonzero(visits > params.step_threshold).tolist()).union(*edges)
    if not kept - {size} and visits.any():
        kept.add(int(visits.argmax()))
    # The cheapest way is the likeliest, where an edge that is drawn anyway costs next to nothing.
    costs = np.where(is_drawn, 1e-6, 1 - np.log(weights + 1e-12))
    costs[weights == 0] = 0  # no edge
    cost = nx.from_numpy_array(costs, create_using=nx.DiGraph)
    to_step = nx.shortest_path(cost, size, weight="weight")
    from_step = nx.shortest_path(cost, None, size, "weight")
    return edges.union(*(pairwise(ways[step]) for step in kept for ways in (to_step, from_step)))


def edge_weights(edges: Iterable[Edge], size: int) -> np.ndarray:
    """The matrix of these edges alone."""
    weights = np.zeros((size + 1, size + 1))
    for edge in edges:
        weights[tuple(end if isinstance(end, int) else size for end in (edge.source, edge.target))] = edge.weight
    return weights


def graph_edges(weights: np.ndarray, observed: np.ndarray, params: DecodeParams) -> tuple[Edge, ...]:
    """What `cut` leaves of the `weights`, from START on. `observed` counts the videos that make each move."""
    size = len(weights) - 1
    weights = np.where(weights > 0, weights.round(4).clip(1e-4), 0)  # as the file will show them
    return tuple(
        Edge(
            source="START" if a == size else a,
            target="END" if b == size else b,
            weight=weights[a, b],
            weak=bool(weights[a, b] <= params.edge_threshold),
            videos=observed[a, b],
        )
        for a, b in sorted(cut(weights, params), key=lambda edge: (edge[0] < size, edge))
    )
