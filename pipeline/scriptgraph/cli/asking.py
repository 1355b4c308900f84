"""`scriptgraph next`, `verify` and `diff`."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from scriptgraph.api.graphs import load_graph, load_model
from scriptgraph.errors import ScriptgraphError
from scriptgraph.sources.pathsets import read_procedure


def _ids_or_words(done: Sequence[str]) -> list[str | int]:
    return [int(said) if said.isdecimal() else said for said in done]


def next_steps(source: Path, done: Sequence[str], task: str | None, steps: Path | None) -> dict[str, object]:
    said = _ids_or_words(done)
    if not source.is_dir():
        graph = load_graph(source)
        following, completion = graph.next_steps(said), graph.complete(said)
    elif task is None:
        raise ScriptgraphError(f"{source} is a model, which knows several tasks. Name one with --task.")
    else:
        model, texts = load_model(source), read_procedure(steps, task).steps if steps else None
        following, completion = model.next_steps(task, said, steps=texts), model.complete(task, said, steps=texts)
    return {
        "next": [asdict(step) | {"probability": round(step.probability, 4)} for step in following],
        "finished": round(max(0, 1 - sum(step.probability for step in following)), 4),
        "completion": completion,
    }


def verify(graph: Path, done: Sequence[str], finished: bool) -> dict[str, object]:
    check = load_graph(graph).check(_ids_or_words(done), finished=finished)
    return {"ok": check.ok, **asdict(check)}
