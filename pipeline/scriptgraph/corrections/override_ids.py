"""An id in overrides.yaml stands for the step that had it when it was first read, wherever that step goes."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from scriptgraph.corrections.overrides import Override
from scriptgraph.inputs.files import read_stored
from scriptgraph.storage.versions import FORMATS
from scriptgraph.text.titles import task_key

Meanings = dict[str, str]  # a step's name, under a key of overrides.yaml and an id, such as `optional 3`

_KIND = "list of override ids"
_MOST_DIGITS = 9


def with_names(override: Override, known: Meanings, names: Sequence[str]) -> tuple[Override, Meanings, list[str]]:
    """The override without ids, what each id stood for, and a remark on each whose step has another id now.

    An id that is not `known` is a position in `names`.
    """
    meanings: Meanings = {}
    moved = []

    def rename(key: str, given: str) -> str:
        if not given.strip().isdecimal() or given in (*names, *override.add) or len(given) > _MOST_DIGITS:
            return given
        number = int(given)
        name = known.get(f"{key} {number}") or (names[number] if number < len(names) else given)
        meanings[f"{key} {number}"] = name
        if name in names and names.index(name) != number:
            moved.append(f"overrides.yaml, {key}: {given} still means {name!r}, which has moved. Write its words.")
        return name

    return override.renamed(rename), meanings, moved


class OverrideIds(BaseModel):
    """The file that remembers them. Tasks are under their keys."""

    format: int = FORMATS[_KIND]
    tasks: dict[str, Meanings] = {}
    steps: dict[str, list[str]] = {}  # the names of each task's steps at the last run, which the user has seen

    @classmethod
    def read(cls, path: Path) -> "OverrideIds":
        return read_stored(cls, _KIND, path)

    def meanings(self, task: str, override: Override) -> Meanings:
        """A new id is one of the last run or, if the user lists the steps, of their list."""
        seen = [] if override.steps else self.steps.get(task_key(task), [])
        found = with_names(override, self.tasks.get(task_key(task), {}), seen)[1]
        return {entry: name for entry, name in found.items() if seen or not name.isdecimal()}

    def record(self, task: str, meanings: Meanings, names: Sequence[str]) -> None:
        self.steps[task_key(task)] = list(names)
        self.tasks.pop(task_key(task), None)
        if meanings:
            self.tasks[task_key(task)] = meanings
