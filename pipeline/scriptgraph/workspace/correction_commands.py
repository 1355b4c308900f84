"""`scriptgraph freeze` and `scriptgraph correct`, which write to overrides.yaml."""

from collections.abc import Sequence
from functools import partial

from scriptgraph.corrections.overrides import read_overrides
from scriptgraph.corrections.overrides_file import Entry, append, change_tasks, move_video
from scriptgraph.errors import ScriptgraphError
from scriptgraph.graph.induced import Induction
from scriptgraph.procedure.tree import leaves
from scriptgraph.records import DROPPED, MERGED
from scriptgraph.text.titles import task_key
from scriptgraph.text.words import did_you_mean
from scriptgraph.workspace import layout
from scriptgraph.workspace.entry import checked_params
from scriptgraph.workspace.results import read_inductions, read_results


def _inductions(tasks: Sequence[str]) -> dict[str, Induction]:
    """Of the last run: of these tasks, or else of all."""
    results = {task_key(name): result for name, result in read_results().items()}
    for task in tasks:
        if task_key(task) not in results:
            names = (result.task for result in results.values())
            raise ScriptgraphError(f"There is no task {task!r}.{did_you_mean(task, names)}")
    return read_inductions([results[key] for key in list(map(task_key, tasks)) or results])


def freeze(tasks: Sequence[str]) -> list[str]:
    """Write the discovered steps of these tasks, or of all, and name the tasks that had some."""
    checked_params()
    overrides = read_overrides(layout.OVERRIDES)
    changes = {
        name: partial(_freeze, induction)
        for name, induction in _inductions(tasks).items()
        if induction.graph and induction.discovery.steps and not overrides.of(name).steps
    }
    change_tasks(layout.OVERRIDES, changes)
    return list(changes)


def _freeze(induction: Induction, entry: Entry) -> None:
    """Under the names by which other corrections know them. An article stays, with its warnings and methods."""
    graph = induction.graph
    assert graph
    by_the_user = [step.id for step in graph.steps if step.dropped.startswith((DROPPED, MERGED))]
    if not graph.article:
        entry["steps"] = [induction.names[step] for step in (*leaves(graph.followed_plan), *by_the_user)]
        return
    for step in graph.steps:
        if step.discovered and step.videos:
            append(entry, "add", induction.names[step.id])


def correct(task: str, pins: Sequence[str], steps: Sequence[str]) -> None:
    """Pin these videos to the task, and add these steps to it."""
    checked_params()
    has_steps = layout.GROUNDED.exists() and any(one.library.steps for one in _inductions([task]).values())

    def change(entry: Entry) -> None:
        for video in pins:
            move_video(entry, video, "exclude", "pin")
            move_video(entry, video, "ignore", "")
        for step in steps:
            append(entry, "add" if has_steps else "steps", step)

    change_tasks(layout.OVERRIDES, {task: change})
