"""The metrics and the page, which only read the graphs."""

import shutil
from operator import attrgetter

import numpy as np
from more_itertools import partition

from scriptgraph.evaluation.metrics import SELF_CONSISTENCY, edge_quality, graph_metrics
from scriptgraph.graph.schema import read_graphs
from scriptgraph.inputs.files import read_json
from scriptgraph.params import Params
from scriptgraph.paths import path_set
from scriptgraph.progress import log, progress
from scriptgraph.report.page import entry_of, entry_without_graph, page, task_details
from scriptgraph.steps.findings import Discovery
from scriptgraph.storage.cache import Cache
from scriptgraph.storage.disk import replacing, write_json, write_text
from scriptgraph.storage.versions import result_key
from scriptgraph.workspace import layout
from scriptgraph.workspace.grounded import read_discoveries, read_grounded
from scriptgraph.workspace.tables import Adjacency, read_table


def run(params: Params) -> None:
    matrices = {row.task: row for row in read_table(layout.ADJACENCY, Adjacency)}
    graphs = read_graphs(layout.GRAPHS)
    tasks = list(read_grounded())
    discoveries = read_discoveries()
    cache = Cache(layout.CACHE)
    entries = []
    qualities = []
    for task in progress(tasks, "pages"):
        name = task.library.task
        videos = task.published
        remarks = task.review.remarks
        if graph := graphs.get(name):
            key = result_key("evidence", graph, videos, matrices[name], params.decode)
            shown = graph, matrices[name].weights, videos, params.decode, layout.PAGE.parent
            details = cache.remember(key, str, task_details, *shown)
            lacking = [step.text for step in discoveries.get(name, Discovery()).lacking]
            entries.append(entry_of(graph, details, remarks, lacking))
            training, test = (path_set(task.library, side) for side in partition(attrgetter("held_out"), task.videos))
            if training.paths and test.paths:
                weights = np.array(matrices[name].scored_weights)
                qualities.append(edge_quality(weights, training, test.paths, params.decode))
        else:
            details = task_details(None, [], videos, params.decode, layout.PAGE.parent)
            entries.append(entry_without_graph(task.library, task.problem, videos, details, remarks))
            log.warning("No graph for %s: %s", name, entries[-1].problem)
    write_text(layout.PAGE, page(entries))
    metrics = {
        "format": 1,
        "note": SELF_CONSISTENCY,
        "prediction": read_json(layout.EVALUATION / "scores.json"),
        "narration_against_labels": read_json(layout.GROUNDED / "narration_scores.json"),
        **graph_metrics(graphs, {task.library.task: task.published for task in tasks}, qualities),
    }
    write_json(layout.METRICS, metrics)
    with replacing(layout.PUBLISHED) as published:
        shutil.copyfile(layout.GROUNDED / "videos.json", published)
    log.info("%d graphs in %s. Open %s to read them.", len(graphs), layout.GRAPHS, layout.PAGE)
