"""The figures of metrics.json that are read from the graphs and their videos."""

from collections.abc import Sequence
from dataclasses import asdict
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from scriptgraph.evaluation.accuracy import Scores, mean_scores
from scriptgraph.graph.schema import GraphFile
from scriptgraph.params import DecodeParams
from scriptgraph.paths import move_counts, move_shares, moves
from scriptgraph.prediction.edges import cut
from scriptgraph.records import Grounding, Pair, PathSet, Route

_SELF_CONSISTENCY = (
    "On narrated paths, prediction, plans and graph_quality score the product against its own grounding, so read each "
    "beside its control. Accuracy is in prediction.labelled, plans.labelled and narration_against_labels."
)


class TaskFigures(NamedTuple):
    labelled: list[int]  # the length of each video's path
    narrated: list[int]
    size: Scores | None  # of its graph
    plan: Scores | None


def _coverage(every: list[int]) -> dict[str, Any]:
    lengths = list(filter(None, every))
    return {
        "videos": len(every),
        "grounded": len(lengths),
        "coverage": round(len(lengths) / max(len(every), 1), 4),
        "steps_per_path": round(fmean(lengths or [0]), 2),
    }


def _size(graph: GraphFile) -> Scores:
    unconfirmed = sum(step.status == "unconfirmed" and not step.dropped for step in graph.steps)
    claims = {kind: len(getattr(graph, kind)) for kind in ("optional", "interchangeable", "alternatives", "repeatable")}
    edges = {"edges": len(graph.edges), "weak_edges": sum(edge.weak for edge in graph.edges)}
    return {"steps": len(graph.drawn), **edges, "unconfirmed": unconfirmed, **claims}


def _plan_scores(graph: GraphFile) -> Scores | None:
    """A plan that echoes its list gains nothing over it, and one that ignores time nothing over shuffled videos."""
    fit = graph.plan_fit
    if not (fit and fit.list and fit.shuffled):
        return None
    controls = {"control_list": fit.list.order_score, "control_shuffled_videos": fit.shuffled.order_score}
    gain = fit.plan.order_score - max(controls.values())
    return {**asdict(fit.plan), "order_score": fit.plan.order_score, **controls, "gain": gain}


def task_figures(graph: GraphFile | None, videos: Sequence[Grounding]) -> TaskFigures:
    labelled = [len(video.path) for video in videos if video.labelled]
    narrated = [len(video.path) for video in videos if not video.labelled]
    return TaskFigures(labelled, narrated, _size(graph) if graph else None, _plan_scores(graph) if graph else None)


def _mean_plan(tasks: Sequence[TaskFigures]) -> dict[str, object]:
    """A task weighs as much as its grounded videos."""
    weights = [sum(map(bool, task.labelled + task.narrated)) for task in tasks if task.plan]
    return {"tasks": len(weights), **mean_scores([task.plan for task in tasks if task.plan], weights)}


def _edge_scores(edges: set[Pair], counts: np.ndarray) -> Scores:
    made = [counts[edge] for edge in edges]
    allowed = sum(made) / counts.sum()
    taken = sum(map(bool, made)) / max(len(edges), 1)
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
    return {name: _edge_scores(edges, move_counts(held_out, size)) for name, edges in graphs.items()}


def graph_metrics(tasks: Sequence[TaskFigures], qualities: list[dict[str, Scores]]) -> dict[str, object]:
    """Of every task, with a graph or without. `qualities` are those of `edge_quality`."""
    sizes = [task.size for task in tasks if task.size]
    return {
        "grounding": {
            "labelled": _coverage([length for task in tasks for length in task.labelled]),
            "narrated": _coverage([length for task in tasks for length in task.narrated]),
        },
        "graphs": {"tasks": len(tasks), "with_graph": len(sizes), **mean_scores(sizes)},
        "plans": {
            "labelled": _mean_plan([task for task in tasks if not any(task.narrated)]),
            "narrated_against_own_grounding": _mean_plan([task for task in tasks if any(task.narrated)]),
        },
        "graph_quality": {name: mean_scores([task[name] for task in qualities]) for name in (qualities or [{}])[0]},
        "note": _SELF_CONSISTENCY,
    }
