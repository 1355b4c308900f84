"""`scriptgraph fit`, `predict` and `graph`."""

from collections import defaultdict
from pathlib import Path

from scriptgraph.errors import ScriptgraphError
from scriptgraph.graph.assembly import build_graph
from scriptgraph.graph.exports import EXPORTS, check_graph_folder, write_graphs
from scriptgraph.inputs.files import Skipped
from scriptgraph.inputs.pathsets import read_pathsets, read_queries
from scriptgraph.params import Params
from scriptgraph.prediction import search, training
from scriptgraph.prediction.model_folder import read_model
from scriptgraph.progress import log, progress
from scriptgraph.text.titles import slugs


def fit(paths: Path, pretrain: Path | None, out: Path, params: Params) -> None:
    skipped = Skipped()
    labelled = read_pathsets(paths, skipped)
    narrated = read_pathsets(pretrain, skipped) if pretrain else []
    skipped.report()
    if not any(task.paths for task in (*labelled, *narrated)):
        raise ScriptgraphError(f"{paths}: no path with a step in it. There is nothing to learn from.")
    manifest = training.fit(labelled, narrated, params.train, out)
    scores = (f"{name.replace('_', ' ')} {value}" for name, value in manifest.scores.items())
    log.info("Wrote %s: %s", out, ", ".join(scores))


def predict(folder: Path, queries: Path, params: Params) -> list[dict[str, object]]:
    model = read_model(folder)
    asked = read_queries(queries)
    groups = defaultdict(list)
    libraries = {}
    for number, (where, _, query) in enumerate(asked):
        libraries[query.task, query.steps, query.linear] = model.library_for(query, where)
        groups[query.task, query.steps, query.linear].append(number)
    answers: dict[int, search.Prediction] = {}
    for key, numbers in progress(groups.items(), "predicting", len(groups)):
        prefixes = [asked[number][2].prefix for number in numbers]
        answers |= dict(zip(numbers, search.predict(model.scorer(libraries[key]), prefixes, params.predict.beams)))
    return [record | answers[number].record() for number, (_, record, _) in enumerate(asked)]


def graph(folder: Path, out: Path, params: Params) -> None:
    model = read_model(folder)
    earlier = check_graph_folder(out)
    tasks = progress(model.manifest.tasks, "decoding")
    graphs = [build_graph(task, model.adjacency(task, params.decode), params) for task in tasks]
    write_graphs(graphs, out)
    current = set(slugs(model.tasks).values())
    for file in earlier:
        if file.stem not in current:
            log.warning("%s is the graph of a task that this model lacks. It stays as it was.", file)
    log.info("Wrote %d graphs to %s, as %s", len(graphs), out, ", ".join(EXPORTS))
