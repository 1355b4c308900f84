"""`scriptgraph freeze` and `scriptgraph correct`, which write to overrides.yaml."""

from collections.abc import Sequence
from functools import partial

from scriptgraph.corrections.overrides import DROPPED, MERGED, read_overrides
from scriptgraph.corrections.overrides_file import Entry, append, change_tasks, move_video
from scriptgraph.errors import ScriptgraphError
from scriptgraph.graph.schema import GraphFile, read_graphs
from scriptgraph.procedure.tree import leaves
from scriptgraph.records import Library, Task
from scriptgraph.text.titles import task_key
from scriptgraph.text.words import did_you_mean
from scriptgraph.workspace import layout
from scriptgraph.workspace.grounded import read_grounded, read_libraries
from scriptgraph.workspace.tables import read_table


def freeze(tasks: Sequence[str]) -> list[str]:
    """The tasks whose steps were written. Steps that are there already stay."""
    layout.require_workspace()
    overrides = read_overrides(layout.OVERRIDES)
    graphs = read_graphs(layout.GRAPHS) if layout.GRAPHS.exists() else {}
    found = {task_key(name): graph for name, graph in graphs.items() if any(step.discovered for step in graph.steps)}
    if unknown := [task for task in tasks if task_key(task) not in found]:
        raise ScriptgraphError(f"No graph of {unknown[0]!r} has discovered steps. Check the name, or run `dvc repro`.")
    chosen = [found[key] for key in dict.fromkeys(map(task_key, tasks)) or found if not overrides.of(key).steps]
    if chosen:
        libraries = {task.library.task: task.library for task in read_grounded()}
        change_tasks({graph.task: partial(_freeze, graph, libraries[graph.task]) for graph in chosen})
    return [graph.task for graph in chosen]


def _freeze(graph: GraphFile, library: Library, entry: Entry) -> None:
    """Under the names by which other corrections know them. An article stays, with its warnings and methods."""
    if len(library.steps) != len(graph.steps):
        raise ScriptgraphError(f"The steps of {graph.task!r} have changed since its graph was made. Run `dvc repro`.")
    by_the_user = (step.id for step in graph.steps if step.dropped.startswith((DROPPED, MERGED)))
    steps = [library.steps[step] for step in (*leaves(graph.followed_plan), *by_the_user)]
    if graph.article:
        for step in (step for step in steps if step.discovered):
            append(entry, "add", step.name or step.text)
    else:
        entry["steps"] = [step.name or step.text for step in steps]


def correct(task: str, pins: Sequence[str], steps: Sequence[str]) -> None:
    layout.require_workspace()
    known = [one.name for one in read_table(layout.TASKS, Task)] if layout.TASKS.exists() else [task]
    if task_key(task) not in map(task_key, known):
        raise ScriptgraphError(f"There is no task {task!r}.{did_you_mean(task, known)}")
    libraries = read_libraries() if layout.LIBRARIES.exists() else []
    has_steps = any(one.library.steps and task_key(one.library.task) == task_key(task) for one in libraries)

    def change(entry: Entry) -> None:
        for video in pins:
            move_video(entry, video, "exclude", "pin")
            move_video(entry, video, "ignore", "")
        for step in steps:
            append(entry, "add" if has_steps else "steps", step)

    change_tasks({task: change})
