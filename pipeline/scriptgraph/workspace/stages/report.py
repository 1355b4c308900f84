"""Cuts the graphs, and writes their files, the metrics and the page."""

import shutil
from functools import partial

import numpy as np

from scriptgraph.evaluation.graph_quality import graph_quality
from scriptgraph.evaluation.metrics import SELF_CONSISTENCY, coverage, plan_scores, sizes
from scriptgraph.evaluation.predictions import mean_scores
from scriptgraph.files.cache import Cache
from scriptgraph.files.digests import digest, digest_code
from scriptgraph.files.disk import replacing, to_json, write_json, write_text
from scriptgraph.graph.building import build_graph
from scriptgraph.graph.exports import write_graphs
from scriptgraph.graph.schema import GraphFile
from scriptgraph.params import Params
from scriptgraph.paths import path_set
from scriptgraph.procedure.corrections import resolve
from scriptgraph.progress import log, progress
from scriptgraph.report.page import Entry, entry_of, page, task_details
from scriptgraph.report.summary import why_no_graph
from scriptgraph.sources.json_files import read_json
from scriptgraph.sources.overrides import Override, read_overrides
from scriptgraph.steps.findings import Findings
from scriptgraph.workspace import layout
from scriptgraph.workspace.grounded import GroundedTask, read_findings, read_grounded
from scriptgraph.workspace.tables import Adjacency, read_table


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
        "note": SELF_CONSISTENCY,
        "prediction": read_json(layout.EVALUATION / "scores.json"),
        "grounding": {
            name: coverage([v for v in everything if v.labelled == kind])
            for name, kind in (("labelled", True), ("narrated", False))
        },
        "narration_against_labels": read_json(layout.GROUNDED / "narration_scores.json"),
        "graphs": {"tasks": len(entries), "with_graph": len(graphs), **sizes(graphs)},
        "plans": {"labelled": plan_scores(labelled), "narrated_against_own_grounding": plan_scores(narrated)},
        "graph_quality": {name: mean_scores([task[name] for task in qualities]) for name in (qualities or [{}])[0]},
    }
    write_json(layout.METRICS, metrics)
    with replacing(layout.PUBLISHED) as published:
        shutil.copyfile(layout.GROUNDED / "videos.json", published)
    log.info("%d graphs in %s. Open %s to read them.", len(graphs), layout.GRAPHS, layout.PAGE)
