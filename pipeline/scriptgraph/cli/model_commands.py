"""The commands that train and use a path model."""

from collections import defaultdict
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from scriptgraph.cli.options import Out, Settings, params_of, print_json, tell
from scriptgraph.errors import ScriptgraphError
from scriptgraph.progress import log, progress
from scriptgraph.records import Route, first_occurrences

app = typer.Typer()

ModelName = Annotated[str | None, Option(metavar="NAME", help="bart (the default), bart-paper or markov.")]
ModelFolder = Annotated[Path, Argument(metavar="MODEL", help="A model folder.")]


@app.command()
def fit(
    paths: Annotated[Path, Argument(help="A path set, as JSON Lines.")],
    out: Annotated[Path, Option(help="The model folder to write.")],
    model: ModelName = None,
    pretrain: Annotated[Path | None, Option(help="A path set of narrated videos, to train on first.")] = None,
    settings: Settings = None,
) -> None:
    """Train a path model. If it is stopped, the same command goes on from the last checkpoint."""
    from scriptgraph.inputs.files import Skipped
    from scriptgraph.inputs.pathsets import read_pathsets
    from scriptgraph.prediction import training
    from scriptgraph.prediction.model_folder import check_destination

    params = params_of(settings, {"train.model": model})
    check_destination(out, [paths, pretrain or paths])
    skipped = Skipped()
    labelled = read_pathsets(paths, skipped)
    narrated = read_pathsets(pretrain, skipped) if pretrain else []
    skipped.report()
    if not any(task.paths for task in (*labelled, *narrated)):
        raise ScriptgraphError(f"{paths}: no path with a step in it. There is nothing to learn from.")
    manifest = training.fit(labelled, narrated, params.train, out)
    scores = (f"{name.replace('_', ' ')} {value}" for name, value in manifest.scores.items())
    tell(f"Wrote {out}: {', '.join(scores)}")


@app.command()
def predict(
    model: ModelFolder, queries: Annotated[Path, Argument(help="Queries, as JSON Lines.")], settings: Settings = None
) -> None:
    """Rank the next steps and complete each query. Prints JSON Lines."""
    from scriptgraph.inputs.files import read_json_lines
    from scriptgraph.inputs.pathsets import Query, check_ids
    from scriptgraph.params import validated
    from scriptgraph.prediction import search
    from scriptgraph.prediction.model_folder import read_model

    beams = params_of(settings).predict.beams
    fitted = read_model(model)
    records = dict(read_json_lines(queries))
    asked = defaultdict[Any, dict[str, Route]](dict)  # for each library, the prefixes by their places in the file
    for where, record in records.items():
        query = validated(Query, record, where)
        key = query.task, query.steps, query.linear
        check_ids(sum(query.linear, query.prefix), len(fitted.library_for(where, *key).steps), where)
        asked[key][where] = first_occurrences(query.prefix)
    for key, prefixes in progress(asked.items(), "predicting"):
        scorer = fitted.scorer(fitted.library_for(queries, *key))
        for where, answer in zip(prefixes, search.predict(scorer, list(prefixes.values()), beams)):
            records[where] |= answer.record()
    print_json(records.values())


@app.command()
def graph(model: ModelFolder, out: Out, settings: Settings = None) -> None:
    """Decode each task's graph, as JSON, SVG, DOT, Mermaid, GraphML and a Markdown checklist."""
    from scriptgraph.graph.assembly import build_graph
    from scriptgraph.prediction.model_folder import read_model
    from scriptgraph.workspace.graph_folder import GraphFolder

    params = params_of(settings)
    fitted = read_model(model)
    folder = GraphFolder(out)
    folder.check(fitted.tasks, [])
    for stem, earlier in folder.graphs.items():
        if earlier.task not in fitted.tasks:
            log.warning("%s.json is the graph of a task that this model lacks. It stays as it was.", out / stem)
    tasks = progress(fitted.manifest.tasks, "decoding")
    folder.write({task.task: build_graph(task, fitted.adjacency(task, params.decode), params) for task in tasks})
    tell(f"Wrote {len(fitted.tasks)} graphs to {out}.")
