"""Writes the graphs, the page and the metrics. A task whose induction and edges are the same comes from the cache."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from scriptgraph.evaluation.metrics import TaskFigures, edge_quality, graph_metrics, task_figures
from scriptgraph.evaluation.prediction import score_predictions
from scriptgraph.graph.exports import exported
from scriptgraph.inputs.files import read_json
from scriptgraph.params import DecodeParams, Params
from scriptgraph.prediction.model_folder import read_model
from scriptgraph.prediction.training import joined
from scriptgraph.progress import log, progress
from scriptgraph.report.page import Entry, page, task_entry
from scriptgraph.storage.disk import to_json, write_bytes, write_json_lines
from scriptgraph.storage.outputs import Outputs, names_below
from scriptgraph.storage.versions import result_key
from scriptgraph.text.titles import slugs
from scriptgraph.workspace import layout
from scriptgraph.workspace.path_sets import read_path_sets
from scriptgraph.workspace.results import TaskResult, read_results
from scriptgraph.workspace.tables import Adjacency, read_table

_MOST_NAMED = 50  # tasks without a graph


@dataclass(frozen=True, slots=True)
class _Shown:
    entry: Entry
    files: dict[str, str]  # by suffix
    figures: TaskFigures


def run(params: Params) -> None:
    matrices = {row.task: row for row in read_table(layout.ADJACENCY, Adjacency)}
    results = progress(read_results().values(), "graphs")
    tasks = [_shown(result, matrices.get(result.task), params.decode) for result in results]
    for entry in [task.entry for task in tasks if task.entry.problem][:_MOST_NAMED]:
        log.warning("No graph for %s: %s", entry.task, entry.problem)

    graphs = {task.entry.task: task.files for task in tasks if task.files}
    files = {
        f"graphs/{stem}.{suffix}": text for name, stem in slugs(graphs).items() for suffix, text in graphs[name].items()
    }
    files[layout.PAGE.name] = page([task.entry for task in tasks])
    files[layout.METRICS.name] = to_json(_metrics(tasks, matrices, params), indent=1) + "\n"

    outputs = Outputs(layout.REPORTS)
    outputs.set_aside(f"graphs/{name}" for name in names_below(layout.GRAPHS))
    outputs.write(files, alone=True)
    layout.GRAPHS.mkdir(exist_ok=True)
    write_bytes(layout.PUBLISHED, layout.CONTENTS.read_bytes())
    log.info("%d graphs in %s. Open %s to read them.", len(graphs), layout.GRAPHS, layout.PAGE)


def _shown(result: TaskResult, matrix: Adjacency | None, params: DecodeParams) -> _Shown:
    weights = np.array(matrix.weights if matrix else [])

    def show() -> _Shown:
        induction = result.induction()
        graph = induction.graph_with_edges(weights, params) if induction.graph else None
        entry = task_entry(induction, graph, weights, params, layout.REPORTS)
        return _Shown(entry, exported(graph, layout.GRAPHS) if graph else {}, task_figures(graph, induction.published))

    if not matrix:  # it has no graph to draw
        return show()
    return layout.cache.remember(result_key("graph", result.induction_json, weights.tolist(), params), _Shown, show)


def _metrics(tasks: list[_Shown], matrices: dict[str, Adjacency], params: Params) -> dict[str, Any]:
    model = read_model(layout.SCORED_MODEL)
    tests = read_path_sets("test")
    _, grounded = read_path_sets("answerable")
    answers, scores = score_predictions(model, *tests, grounded, params.predict.beams, layout.cache)
    write_json_lines(layout.PREDICTIONS, answers)
    training = model.tasks
    qualities = [
        edge_quality(np.array(matrices[test.task].scored_weights), training[test.task], test.paths, params.decode)
        for test in joined(*tests)
        if test.task in training and test.task in matrices
    ]
    return {
        "format": 1,
        "prediction": scores,
        "narration_against_labels": read_json(layout.NARRATION_SCORES),
        **graph_metrics([task.figures for task in tasks], qualities),
    }
