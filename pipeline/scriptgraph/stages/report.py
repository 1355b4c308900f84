"""Cuts the graphs, and writes their files, the metrics and the page."""

import shutil
from dataclasses import asdict
from functools import partial
from statistics import fmean
from typing import Any

import numpy as np

from scriptgraph.core.cache import Cache
from scriptgraph.core.code import digest_code
from scriptgraph.core.config import Params
from scriptgraph.core.files import digest, replacing, to_json, write_json, write_text
from scriptgraph.core.progress import log, progress
from scriptgraph.core.records import Grounding
from scriptgraph.discovery.findings import Findings
from scriptgraph.evaluation.graph_quality import graph_quality
from scriptgraph.evaluation.predictions import Scores, mean_scores
from scriptgraph.graphs.building import build_graph
from scriptgraph.graphs.exports import write_graphs
from scriptgraph.graphs.schema import GraphFile
from scriptgraph.library.corrections import resolve
from scriptgraph.report.page import Entry, entry_of, page, task_details
from scriptgraph.report.summary import why_no_graph
from scriptgraph.sources.json_files import read_json
from scriptgraph.sources.overrides import Override, read_overrides
from scriptgraph.workspace import layout
from scriptgraph.workspace.grounded import GroundedTask, path_set, read_findings, read_grounded
from scriptgraph.workspace.tables import Adjacency, read_table

_SELF_CONSISTENCY = (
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


def _sizes(graphs: list[GraphFile]) -> Scores:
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


def _plan_scores(graphs: list[GraphFile]) -> dict[str, object]:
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


def _graph(task: GroundedTask, weights: np.ndarray, override: Override, params: Params) -> str:
    library, videos = task.library, task.published
    corrections = resolve(override, library, videos)
    return to_json(
        build_graph(path_set(library, videos), weights, params, library, videos, task.review.dropped, corrections)
    )


def run(params: Params) -> None:
    matrices = {row.task: row for row in read_table(layout.ADJACENCY, Adjacency)}
    cache, code, overrides = Cache(layout.CACHE), digest_code(__name__), read_overrides(layout.OVERRIDES)
    graphs, entries, qualities, everything = [], [], [], []
    labelled: list[GraphFile] = []
    narrated: list[GraphFile] = []
    findings = read_findings()
    for task in progress(list(read_grounded()), "graphs"):
        library, videos, override = task.library, task.published, overrides.of(task.library.task)
        everything += videos
        graph, weights, problem = None, np.zeros((1, 1)), ""
        row = matrices.get(library.task)
        key = digest(code, task, row, override, params.decode, params.relations)
        if row:
            weights = np.array(row.weights)
            graph = GraphFile.model_validate_json(
                cache.remember(f"{key} graph", partial(_graph, task, weights, override, params))
            )
            graphs.append(graph)
            (labelled if all(video.labelled for video in videos if video.path) else narrated).append(graph)
            training, test = (
                path_set(library, (v for v in task.videos if v.held_out == side)) for side in (False, True)
            )
            if training.paths and test.paths:
                qualities.append(graph_quality(np.array(row.scored_weights), training, test.paths, params.decode))
        else:
            problem = why_no_graph(task.problem, bool(library.steps), videos)
            log.warning("No graph for %s: %s", library.task, problem)
        details = cache.remember(key, partial(task_details, graph, weights, videos, params.decode))
        if graph:
            lacking = [step.text for step in findings.get(library.task, Findings(0)).lacking]
            entries.append(entry_of(graph, details, task.review.remarks, lacking))
        else:
            entries.append(Entry(library.task, 0, problem, details, 0, (f"No graph: {problem}.", *task.review.remarks)))

    with replacing(layout.GRAPHS) as folder:
        folder.mkdir()
        write_graphs(graphs, folder)
    write_text(layout.PAGE, page(entries))
    metrics = {
        "format": 1,
        "note": _SELF_CONSISTENCY,
        "prediction": read_json(layout.EVALUATION / "scores.json"),
        "grounding": {
            name: _coverage([v for v in everything if v.labelled == kind])
            for name, kind in (("labelled", True), ("narrated", False))
        },
        "narration_against_labels": read_json(layout.GROUNDED / "narration_scores.json"),
        "graphs": {"tasks": len(entries), "with_graph": len(graphs), **_sizes(graphs)},
        "plans": {"labelled": _plan_scores(labelled), "narrated_against_own_grounding": _plan_scores(narrated)},
        "graph_quality": {name: mean_scores([task[name] for task in qualities]) for name in (qualities or [{}])[0]},
    }
    write_json(layout.METRICS, metrics)
    with replacing(layout.PUBLISHED) as published:
        shutil.copyfile(layout.GROUNDED / "videos.json", published)
    log.info("%d graphs in %s. Open %s to read them.", len(graphs), layout.GRAPHS, layout.PAGE)
