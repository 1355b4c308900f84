"""The figures of metrics.json that are read from the graphs and their videos."""

from collections.abc import Sequence
from dataclasses import asdict
from statistics import fmean
from typing import Any

import numpy as np

from scriptgraph.evaluation.accuracy import Scores, mean_scores
from scriptgraph.graph.schema import GraphFile
from scriptgraph.params import DecodeParams
from scriptgraph.paths import move_counts, move_shares, moves
from scriptgraph.prediction.edges import cut
from scriptgraph.records import Grounding, Pair, PathSet, Route

SELF_CONSISTENCY = (
    "On narrated paths, prediction, plans and graph_quality score the product against its own grounding, so read each "
    "beside its control. Accuracy is in prediction.labelled, plans.labelled and narration_against_labels."
)


def _coverage(videos: list[Grounding]) -> dict[str, Any]:
    lengths = [len(video.path) for video in videos if video.path]
    return {
        "videos": len(videos),
        "grounded": len(lengths),
        "coverage": round(len(lengths) / max(len(videos), 1), 4),
        "steps_per_path": round(fmean(lengths or [0]), 2),
    }


def _size(graph: GraphFile) -> Scores:
    unconfirmed = sum(step.status == "unconfirmed" and not step.dropped for step in graph.steps)
    claims = {kind: len(getattr(graph, kind)) for kind in ("optional", "interchangeable", "alternatives", "repeatable")}
    edges = {"edges": len(graph.edges), "weak_edges": sum(edge.weak for edge in graph.edges)}
    return {"steps": len(graph.drawn), **edges, "unconfirmed": unconfirmed, **claims}


def _plan_scores(graphs: list[GraphFile]) -> dict[str, object]:
    """Means over the videos. A plan that only echoes its list gains nothing over it, and one that ignores time nothing
    over the shuffled videos."""
    rows = []
    videos = []
    for graph in graphs:
        if (fit := graph.plan_fit) and fit.list and fit.shuffled:
            ours, listed, shuffled = (one.order_score for one in (fit.plan, fit.list, fit.shuffled))
            controls = {"control_list": listed, "control_shuffled_videos": shuffled}
            rows.append({**asdict(fit.plan), "order_score": ours, **controls, "gain": ours - max(listed, shuffled)})
            videos.append(graph.videos)
    return {"tasks": len(rows), **mean_scores(rows, videos)}


def edge_scores(edges: set[Pair], held_out: Sequence[Route], size: int) -> Scores:
    counts = move_counts(held_out, size)
    allowed = float(sum(counts[edge] for edge in edges) / counts.sum())
    taken = sum(bool(counts[edge]) for edge in edges) / max(len(edges), 1)
    return {"transitions_allowed": allowed, "edges_taken": taken, "f1": 2 * allowed * taken / (allowed + taken or 1)}


def edge_quality(
    weights: np.ndarray, training: PathSet, held_out: Sequence[Route], params: DecodeParams
) -> dict[str, Scores]:
    """How held-out people agree with the model's edges, the list's, and those cut from the training paths' counts."""
    size = len(training.steps)
    graphs = {
        "model": cut(weights, params),
        "linear": set(moves(training.linear[0], size)),
        "counts": cut(move_shares(training.paths, size), params),
    }
    return {name: edge_scores(edges, held_out, size) for name, edges in graphs.items()}


def graph_metrics(
    graphs: dict[str, GraphFile], videos: dict[str, list[Grounding]], qualities: list[dict[str, Scores]]
) -> dict[str, object]:
    """`videos` has those of every task, with a graph or without."""
    every = [video for own in videos.values() for video in own]
    is_narrated = {task: any(video.path and not video.labelled for video in videos[task]) for task in graphs}
    labelled = [graph for task, graph in graphs.items() if not is_narrated[task]]
    narrated = [graph for task, graph in graphs.items() if is_narrated[task]]
    return {
        "grounding": {
            "labelled": _coverage([video for video in every if video.labelled]),
            "narrated": _coverage([video for video in every if not video.labelled]),
        },
        "graphs": {"tasks": len(videos), "with_graph": len(graphs), **mean_scores(list(map(_size, graphs.values())))},
        "plans": {"labelled": _plan_scores(labelled), "narrated_against_own_grounding": _plan_scores(narrated)},
        "graph_quality": {name: mean_scores([task[name] for task in qualities]) for name in (qualities or [{}])[0]},
    }
