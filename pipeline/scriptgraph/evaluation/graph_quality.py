"""How well a graph's edges agree with what held-out people did."""

from collections.abc import Sequence

import numpy as np

from scriptgraph.evaluation.predictions import Scores
from scriptgraph.params import DecodeParams
from scriptgraph.paths import move_counts, move_shares, moves
from scriptgraph.prediction.edges import cut
from scriptgraph.records import Pair, PathSet, Route


def edge_scores(edges: set[Pair], held_out: Sequence[Route], size: int) -> Scores:
    counts = move_counts(held_out, size)
    allowed = float(sum(counts[edge] for edge in edges) / counts.sum())
    taken = sum(bool(counts[edge]) for edge in edges) / max(len(edges), 1)
    return {"transitions_allowed": allowed, "edges_taken": taken, "f1": 2 * allowed * taken / (allowed + taken or 1)}


def graph_quality(
    weights: np.ndarray, training: PathSet, held_out: Sequence[Route], params: DecodeParams
) -> dict[str, Scores]:
    """For the model's graph, the linear script, and a graph cut from the training paths' counts."""
    size = len(training.steps)
    graphs = {
        "model": cut(weights, params.edge_threshold, params.step_threshold),
        "linear": {move for order in training.linear for move in moves(order, size)},
        "counts": cut(move_shares(training.paths, size), params.edge_threshold, params.step_threshold),
    }
    return {name: edge_scores(edges, held_out, size) for name, edges in graphs.items()}
