"""`scriptgraph freeze` and `scriptgraph correct`, which write to overrides.yaml."""

from collections.abc import Sequence
from functools import partial

from scriptgraph.corrections.overrides import read_overrides
from scriptgraph.corrections.overrides_file import Entry, append, change_tasks, move_video
from scriptgraph.graph.induced import Induction
from scriptgraph.records import DROPPED, MERGED
from scriptgraph.text.titles import task_named
from scriptgraph.workspace import layout
from scriptgraph.workspace.entry import checked_params
from scriptgraph.workspace.results import read_results


def freeze(tasks: Sequence[str]) -> list[str]:
    """Write the discovered steps of these tasks, or of all, and name the tasks that had some."""
    checked_params()
    overrides = read_overrides(layout.OVERRIDES)
    results = read_results()
    changes = {}
    for task in [task_named(name, results) for name in tasks] or results:
        induction = results[task].induction()
        if induction.graph and induction.discovery.steps and not overrides.of(task).steps:
            changes[task] = partial(_freeze, induction)
    change_tasks(layout.OVERRIDES, changes)
    return list(changes)


def _freeze(induction: Induction, entry: Entry) -> None:
    """Under the names by which other corrections know them. An article stays, with its warnings and methods."""
    graph = induction.graph
    assert graph
    by_the_user = [step.id for step in graph.steps if step.dropped.startswith((DROPPED, MERGED))]
    if not graph.article:
        entry["steps"] = [induction.names[step] for step in (*graph.planned, *by_the_user)]
        return
    for step in graph.steps:
        if step.discovered and step.videos:
            append(entry, "add", induction.names[step.id])


def correct(task: str, pins: Sequence[str], steps: Sequence[str]) -> None:
    """Pin these videos to the task, and add these steps to it."""
    checked_params()
    results = read_results() if layout.INDUCTIONS.exists() else {}
    has_steps = results and results[task_named(task, results)].induction().library.steps

    def change(entry: Entry) -> None:
        for video in pins:
            move_video(entry, video, "exclude", "pin")
            move_video(entry, video, "ignore", "")
        for step in steps:
            append(entry, "add" if has_steps else "steps", step)

    change_tasks(layout.OVERRIDES, {task: change})
