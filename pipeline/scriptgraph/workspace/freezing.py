"""`scriptgraph freeze`: discovered steps become the user's own."""

from collections.abc import Sequence

from scriptgraph.errors import ScriptgraphError
from scriptgraph.graph.schema import read_graphs
from scriptgraph.params import read_yaml, write_yaml
from scriptgraph.procedure.tree import leaves
from scriptgraph.sources.overrides import read_overrides
from scriptgraph.text.titles import task_key
from scriptgraph.workspace import layout


def freeze(tasks: Sequence[str]) -> list[str]:
    """The tasks whose steps were written. Steps that are there already stay."""
    layout.require_workspace()
    overrides, graphs = read_overrides(layout.OVERRIDES), read_graphs(layout.GRAPHS) if layout.GRAPHS.exists() else {}
    found = {task_key(name): graph for name, graph in graphs.items() if any(step.discovered for step in graph.steps)}
    if unknown := [task for task in tasks if task_key(task) not in found]:
        raise ScriptgraphError(f"No graph of {unknown[0]!r} has discovered steps. Check the name, or run `dvc repro`.")
    chosen = [found[key] for key in dict.fromkeys(map(task_key, tasks)) or found if not overrides.of(key).steps]
    if chosen:
        document = read_yaml(layout.OVERRIDES, "rt") or {"format": 1}
        entries = document["tasks"] = document.get("tasks") or {}
        for graph in chosen:
            name = next((name for name in entries if task_key(str(name)) == task_key(graph.task)), graph.task)
            entries.setdefault(name, {})["steps"] = [graph.steps[step].text for step in leaves(graph.followed_plan)]
        write_yaml(layout.OVERRIDES, document)
    return [graph.task for graph in chosen]
