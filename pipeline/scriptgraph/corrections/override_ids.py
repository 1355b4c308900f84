"""An id in overrides.yaml stands for the step that had it when it was first read, wherever that step goes."""

from collections.abc import Sequence
from functools import cache

from pydantic import BaseModel

from scriptgraph.corrections.edits import no_such
from scriptgraph.corrections.overrides import Override
from scriptgraph.graph.schema import read_graphs
from scriptgraph.inputs.files import read_json, stored
from scriptgraph.records import Article, Task
from scriptgraph.steps.names import StepFinder, key_of, names_of
from scriptgraph.storage.disk import write_json
from scriptgraph.storage.versions import FORMATS
from scriptgraph.text.instructions import clean
from scriptgraph.text.titles import task_key
from scriptgraph.workspace import layout
from scriptgraph.workspace.grounded import read_libraries

_KIND = "list of override ids"


class _Stored(BaseModel):
    tasks: dict[str, dict[str, str]]  # a step's name, under a key of overrides.yaml and an id, such as `optional 3`


class OverrideIds:
    def __init__(self) -> None:
        path = layout.OVERRIDE_IDS
        self._earlier = stored(_Stored, _KIND, read_json(path), path).tasks if path.exists() else {}
        self._used: dict[str, dict[str, str]] = {}
        self._graphs = cache(lambda: read_graphs(layout.GRAPHS) if layout.GRAPHS.exists() else {})

    def name(self, task: str, override: Override, names: Sequence[str], key: str, given: str) -> str:
        """A new id is one of the graph that the user has seen or, if they list the steps, of their list."""
        if not given.strip().isdecimal() or given in names or len(given) > 9:
            return given
        entry = f"{key} {int(given)}"
        number = int(given)
        if not (name := self._earlier.get(task_key(task), {}).get(entry)):
            if not override.steps and (graph := self._graphs().get(task)):
                by_key = {key_of(name): name for name in names}  # the graph may have it in the user's new words
                seen = names_of(step.text for step in graph.steps)
                names = [by_key.get(step.key, name) for step, name in zip(graph.steps, seen)]
            name = names[number] if number < len(names) else given
        self._used.setdefault(task_key(task), {})[entry] = name
        return name

    def by_name(self, task: str, override: Override, names: Sequence[str]) -> tuple[Override, list[str]]:
        """The override without ids, and a remark on each id whose step has another now."""
        moved = []

        def rename(key: str, given: str) -> str:
            name = self.name(task, override, names, key, given)
            if name != given and name in names and names.index(name) != int(given):
                moved.append(f"overrides.yaml, {key}: {given} still means {name!r}, which has moved. Write its words.")
            return name

        return override.renamed(rename), moved

    def write(self) -> None:
        write_json(layout.OVERRIDE_IDS, {"format": FORMATS[_KIND], "tasks": self._used})


def lost_steps(task: Task, articles: Sequence[Article], override: Override) -> list[str]:
    """The steps of an override that a run would not find, as far as that can be told without a model."""
    entries = read_libraries() if layout.LIBRARIES.exists() else []
    earlier = [entry.library for entry in entries if task_key(entry.library.task) == task_key(task.name)]
    lines = [line if article.own else clean(line) for article in articles for line in article.steps]
    texts = [*(override.steps or lines), *task.labels, *override.labels.values()]
    for step in (step for library in earlier for step in library.steps):
        is_rewritten = step.text not in texts and any(wording in texts for wording in step.wordings)
        texts += [step.text] * (is_rewritten or (step.discovered and not override.steps))
    names = names_of([*texts, *override.add])
    lost = []
    override, _ = OverrideIds().by_name(earlier[0].task if earlier else task.name, override, names)
    find = StepFinder(names, override.reword)

    def note(key: str, name: str) -> str:
        lost.extend([no_such("step", name, names, key)] * (find(name) is None))
        return name

    override.renamed(note)
    return list(dict.fromkeys(lost)) if texts else []  # with none, they are yet to be discovered
