"""The figures of metrics.json that are read from the graphs and their videos."""

from dataclasses import asdict
from statistics import fmean
from typing import Any

from scriptgraph.evaluation.predictions import Scores, mean_scores
from scriptgraph.graph.schema import GraphFile
from scriptgraph.records import Grounding

SELF_CONSISTENCY = (
    "On narrated paths, prediction, plans and graph_quality score the product against its own grounding, so read each "
    "beside its control. Accuracy is in prediction.labelled, plans.labelled and narration_against_labels."
)


def coverage(videos: list[Grounding]) -> dict[str, Any]:
    lengths = [len(video.path) for video in videos if video.path]
    return {
        "videos": len(videos),
        "grounded": len(lengths),
        "coverage": round(len(lengths) / max(len(videos), 1), 4),
        "steps_per_path": round(fmean(lengths or [0]), 2),
    }


def sizes(graphs: list[GraphFile]) -> Scores:
    return mean_scores(
        [
            {"steps": len(graph.drawn), "edges": len(graph.edges), "weak_edges": sum(edge.weak for edge in graph.edges)}
            | {"unconfirmed": sum(step.status == "unconfirmed" and not step.dropped for step in graph.steps)}
            | {
                kind: len(getattr(graph, kind))
                for kind in ("optional", "interchangeable", "alternatives", "repeatable")
            }
            for graph in graphs
        ]
    )


def plan_scores(graphs: list[GraphFile]) -> dict[str, object]:
    """Means over the videos. A plan that only echoes its list gains nothing over it, and one that ignores time nothing
    over the shuffled videos."""
    rows, videos = [], []
    for graph in graphs:
        if (fit := graph.plan_fit) and fit.list and fit.shuffled:
            ours, listed, shuffled = (one.order_score for one in (fit.plan, fit.list, fit.shuffled))
            controls = {"control_list": listed, "control_shuffled_videos": shuffled}
            rows.append({**asdict(fit.plan), "order_score": ours, **controls, "gain": ours - max(listed, shuffled)})
            videos.append(graph.videos)
    return {"tasks": len(rows), **mean_scores(rows, videos)}
