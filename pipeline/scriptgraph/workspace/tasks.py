"""Which tasks a workspace has."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from pathlib import Path

from rapidfuzz import process

from scriptgraph.core.errors import ScriptgraphError
from scriptgraph.core.records import MAX_TASK_NAME, Task
from scriptgraph.core.wording import bare_title, task_key
from scriptgraph.sources.overrides import Overrides
from scriptgraph.sources.text import read_lines

MAX_TASKS = 50_000
FEW_ARTICLES = 100  # so few are the user's own procedures, and each is a task


def gather_tasks(
    listed: Path,
    labelled: Iterable[Task],
    overrides: Overrides,
    titles: Collection[str],
    of_the_videos: Callable[[], Iterable[str]],
) -> list[Task]:
    """Those in tasks.txt, those of labelled videos, and those given steps in overrides. One name is one task.

    Failing the first two, they are the user's own articles and, failing those, what the videos suggest.
    """
    tasks: dict[str, Task] = {}
    for name in read_lines(listed):
        if len(name) > MAX_TASK_NAME:
            raise ScriptgraphError(
                f"{listed}: {name[:40]!r}… is over {MAX_TASK_NAME} characters. Write one task a line."
            )
        tasks.setdefault(task_key(name), Task(name))
    for task in labelled:
        tasks[task_key(task.name)] = replace(task, name=tasks.get(task_key(task.name), task).name)
    if not tasks and len(titles) <= FEW_ARTICLES:
        tasks = {task_key(title): Task(bare_title(title)) for title in sorted(titles)}
    tasks = tasks or {task_key(name): Task(name) for name in of_the_videos()}
    for name, override in overrides.tasks.items():
        if override.steps:
            tasks.setdefault(task_key(name), Task(name))
        elif task_key(name) not in tasks:
            nearest = process.extractOne(name, [task.name for task in tasks.values()])
            raise ScriptgraphError(
                f"overrides.yaml: there is no task {name!r}." + (f" Is it {nearest[0]!r}?" if nearest else "")
            )
    if not 0 < len(tasks) <= MAX_TASKS:
        raise ScriptgraphError(f"{listed}: there are {len(tasks)} tasks. Name from 1 to {MAX_TASKS:,}, one a line.")
    return list(tasks.values())
