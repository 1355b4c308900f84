"""`scriptgraph freeze` and `scriptgraph correct`, which write to overrides.yaml."""

from collections.abc import Callable, Sequence

from scriptgraph.errors import ScriptgraphError
from scriptgraph.graph.schema import GraphFile, read_graphs
from scriptgraph.procedure.tree import leaves
from scriptgraph.records import Task
from scriptgraph.sources.overrides import read_overrides
from scriptgraph.text.titles import task_key
from scriptgraph.text.words import did_you_mean
from scriptgraph.workspace import layout
from scriptgraph.workspace.overrides_file import Entry, append, change_tasks, move_video
from scriptgraph.workspace.tables import read_table


def freeze(tasks: Sequence[str]) -> list[str]:
    """The tasks whose steps were written. Steps that are there already stay."""
    layout.require_workspace()
    overrides, graphs = read_overrides(layout.OVERRIDES), read_graphs(layout.GRAPHS) if layout.GRAPHS.exists() else {}
    found = {task_key(name): graph for name, graph in graphs.items() if any(step.discovered for step in graph.steps)}
    if unknown := [task for task in tasks if task_key(task) not in found]:
        raise ScriptgraphError(f"No graph of {unknown[0]!r} has discovered steps. Check the name, or run `dvc repro`.")
    chosen = [found[key] for key in dict.fromkeys(map(task_key, tasks)) or found if not overrides.of(key).steps]

    def freezing(graph: GraphFile) -> Callable[[Entry], object]:
        # Other corrections know a step by its first words, which a rewording would otherwise take from them.
        first_words = {text: name for name, text in overrides.of(graph.task).reword.items()}
        texts = (graph.steps[step].text for step in leaves(graph.followed_plan))
        steps = [first_words.get(text, text) for text in texts]
        return lambda entry: entry.update(steps=steps)

    if chosen:
        change_tasks({graph.task: freezing(graph) for graph in chosen})
    return [graph.task for graph in chosen]


def correct(task: str, pins: Sequence[str], steps: Sequence[str]) -> None:
    layout.require_workspace()
    known = [one.name for one in read_table(layout.TASKS, Task)] if layout.TASKS.exists() else [task]
    if not steps and task_key(task) not in map(task_key, known):
        raise ScriptgraphError(f"There is no task {task!r}.{did_you_mean(task, known)}")

    def change(entry: Entry) -> None:
        for video in pins:
            move_video(entry, video, "exclude", "pin")
            move_video(entry, video, "ignore", "")
        for step in steps:
            append(entry, "steps", step)

    change_tasks({task: change})
