"""`requires` against human precedence graphs, and the ways of decoding edges against each other."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import DATA, paths, run, score, show
from scriptgraph.core.config import load_params
from scriptgraph.evaluation.graph_quality import graph_quality
from scriptgraph.evaluation.predictions import mean_scores
from scriptgraph.graphs.edges import adjacency
from scriptgraph.models.markov import fit_markov


def requires(name: str) -> dict[str, float]:
    with TemporaryDirectory() as folder:
        model, graphs = Path(folder, "model"), Path(folder, "graphs")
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
            weights = adjacency(fit_markov([task], [], params.train.markov).scorer(task), task, params.decode)
            quality = graph_quality(weights, task, whole.paths[::3], params.decode)
            rows.setdefault(method, []).append(quality.pop("model"))
        for name, scores in quality.items():
            rows.setdefault(name, []).append(scores)
    return {name: mean_scores(scores) for name, scores in rows.items()}


if __name__ == "__main__":
    show("requires", {name: requires(name) for name in ("captaincook.clean", "captaincook.noisy")})
    show("Edges, from markov", edges())
