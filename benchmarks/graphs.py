"""Arguments choose among: `requires` against human precedence graphs, `plans` on held-out paths, and `edges`."""

import sys
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.common import DATA, WORK, init_corpus, paths, run, score, show
from scriptgraph.evaluation.accuracy import mean_scores
from scriptgraph.evaluation.metrics import edge_quality
from scriptgraph.graph.schema import read_graphs
from scriptgraph.params import load_params
from scriptgraph.prediction.edges import adjacency
from scriptgraph.prediction.markov import fit_markov
from scriptgraph.procedure.model import fit_procedure
from scriptgraph.procedure.observations import as_labelled, observe
from scriptgraph.procedure.precedence import closure, direct_pairs
from scriptgraph.records import Corrections, Library, PathSet, Step
from scriptgraph.storage.disk import write_json


def requires(name: str) -> dict[str, float]:
    with TemporaryDirectory() as folder:
        model = Path(folder, "model")
        graphs = Path(folder, "graphs")
        run("scriptgraph", "fit", DATA / f"paths/{name}.jsonl", "--out", model, "--model", "markov")
        run("scriptgraph", "graph", model, "--out", graphs)
        return score("requires", DATA / f"paths/{name}.truth.jsonl", graphs)


def edges() -> dict[str, dict[str, float]]:
    """This chose the default, so it is scored on a third of the training paths and not on the test paths."""
    rows: dict[str, list[dict[str, float]]] = {}
    for whole in paths("crosstask.train"):
        task = replace(whole, paths=whole.paths[1::3] + whole.paths[2::3])
        for method in ("sample", "beam"):
            params = load_params(None, {"decode.method": method})
            weights = adjacency(
                fit_markov([task], [], params.train.markov).scorer(replace(task, linear=())), task, params.decode
            )
            quality = edge_quality(weights, task, whole.paths[::3], params.decode)
            rows.setdefault(method, []).append(quality.pop("model"))
        for name, scores in quality.items():
            rows.setdefault(name, []).append(scores)
    return {name: mean_scores(scores) for name, scores in rows.items()}


def with_mistakes(task: PathSet, random: Random) -> PathSet:
    """Each path again, with one to three synthetic mistakes: a step left out, moved anywhere, or moved a little."""
    spoilt = []
    for path in map(list, task.paths):
        for _ in range(random.randint(1, 3)):
            step = path.pop(place := random.randrange(len(path)))
            places = [None, random.randint(0, len(path)), max(place + random.choice((-2, -1, 1, 2)), 0)]
            if (moved := random.choice(places)) is not None:
                path.insert(moved, step)
        spoilt.append(tuple(path))
    return replace(task, paths=(*task.paths, *spoilt))


def rules(tasks: Sequence[PathSet], truth: str) -> dict[str, float]:
    """F1 by our rule and by fixed thresholds on the share of paths that keep a pair's order."""

    def f1(pairs: Callable[[PathSet], object]) -> float:
        with TemporaryDirectory() as folder:
            for number, task in enumerate(tasks):
                write_json(Path(folder, f"{number}.json"), {"task": task.task, "requires": pairs(task)})
            return score("requires", DATA / f"paths/{truth}.truth.jsonl", Path(folder))["f1"]

    def at_least(share: float, task: PathSet) -> object:
        seen = observe(as_labelled(task.paths), task.steps)
        before = seen.before(seen.shown)
        holding = np.argwhere((before >= share * (before + before.T)) & (before >= 2)).tolist()
        return direct_pairs(closure(sorted(holding, key=lambda pair: before[pair[1], pair[0]]), len(task.steps)))

    def ours(task: PathSet) -> object:
        library = Library(task.task, tuple(map(Step, task.steps)))
        return direct_pairs(
            fit_procedure(observe(as_labelled(task.paths), task.steps), library, (), Corrections()).must
        )

    def shuffled(task: PathSet) -> object:
        return ours(
            replace(task, paths=tuple(tuple(Random(at).sample(path, len(path))) for at, path in enumerate(task.paths)))
        )

    fixed = {f"fixed {share}": f1(partial(at_least, share)) for share in (1.0, 0.9, 0.8)}
    return {"the model": f1(ours), **fixed, "paths shuffled": f1(shuffled)}


def plans() -> dict[str, dict[str, float]]:
    """The means over the real corpus's videos, and its steps by status."""
    folder = WORK / "corpus"
    if not folder.exists():
        init_corpus(folder, "markov")
    run("scriptgraph", "upgrade", cwd=folder)
    run("dvc", "repro", "-q", cwd=folder)
    graphs = read_graphs(folder / "reports/graphs").values()
    rows = {}
    for kind, labelled in (("labelled", True), ("narrated", False)):
        chosen = [graph for graph in graphs if bool(graph.label_order) == labelled]
        statuses = Counter(step.status for graph in chosen for step in graph.steps if not step.dropped)
        for name in ("plan", "list", "shuffled"):
            fits = [(getattr(graph.plan_fit, name), graph.videos) for graph in chosen if graph.plan_fit]
            means = mean_scores([asdict(fit) for fit, _ in fits], [videos for _, videos in fits])
            rows[f"{kind}, {name}"] = means | (dict(statuses) if name == "plan" else {})
    return rows


def precedence() -> dict[str, dict[str, float]]:
    simulated = [with_mistakes(task, Random(task.task)) for task in paths("captaincook.clean")]
    sets = {"clean": paths("captaincook.clean"), "simulated": simulated, "noisy": paths("captaincook.noisy")}
    return {name: rules(tasks, f"captaincook.{name.replace('simulated', 'clean')}") for name, tasks in sets.items()}


if __name__ == "__main__":
    parts = {"requires": precedence, "plans": plans, "edges": edges}
    for part in sys.argv[1:] or parts:
        show(part, parts[part]())
