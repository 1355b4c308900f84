"""Writing to overrides.yaml. Each change starts from the file as it is now, and leaves the rest of it alone."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from more_itertools import unique_everseen
from ruamel.yaml import YAMLError

from scriptgraph.corrections.overrides import Overrides, as_overrides, read_overrides
from scriptgraph.corrections.yaml_editing import edited, load
from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs.files import read_text
from scriptgraph.storage.disk import write_text
from scriptgraph.text.titles import task_key
from scriptgraph.workspace import layout, locks

Entry = dict[str, Any]  # a task's overrides, as the file has them
_BOM = "\ufeff"


@dataclass(frozen=True, slots=True)
class Revision:
    before: str
    after: str


def _text() -> str:
    read_text(layout.OVERRIDES)  # for its messages; it also changes the line endings, which have to stay
    read_overrides(layout.OVERRIDES)
    return layout.OVERRIDES.read_bytes().decode()


def _data(text: str) -> dict[str, Any]:
    """An alias becomes a copy, so that a change to one place is a change to no other."""

    def copied(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: copied(own) for key, own in value.items()}
        return list(map(copied, value)) if isinstance(value, list) else value

    return dict(copied(load(text.removeprefix(_BOM))))


def _tidied(new: Any, old: Any) -> Any:
    """Without the keys that a change has left empty."""
    if not isinstance(new, dict):
        return new
    old = old if isinstance(old, dict) else {}
    own = {key: _tidied(value, old.get(key)) for key, value in new.items()}
    return {key: value or old[key] for key, value in own.items() if value or (key in old and not old[key])}


def _revise(make: Callable[[str], str], approve: Callable[[Overrides], object]) -> Revision:
    with locks.locked("correction"):
        while True:
            before = _text()
            try:
                after = make(before)
            except YAMLError as error:
                told = f"{layout.OVERRIDES} is left as it was, since it could not be changed safely: {error}"
                raise ScriptgraphError(f"{told}. Make the change by hand.") from None
            approve(as_overrides(_data(after), layout.OVERRIDES))
            if layout.OVERRIDES.read_bytes() == before.encode():  # else somebody has just saved it
                write_text(layout.OVERRIDES, after)
                return Revision(before, after)


def _saying(text: str, data: dict[str, Any]) -> str:
    return _BOM * text.startswith(_BOM) + edited(text.removeprefix(_BOM), _tidied(data, _data(text)))


def change_tasks(
    changes: dict[str, Callable[[Entry], object]], approve: Callable[[Overrides], object] = bool
) -> Revision:
    """Each function changes its task's entry in place. `approve` may refuse the result before it is written."""

    def make(text: str) -> str:
        data: dict[str, Any] = {"format": "1"} | _data(text)
        tasks = data["tasks"] = data.get("tasks") or {}
        for task, change in changes.items():
            name = next((name for name in tasks if task_key(name) == task_key(task)), task)
            tasks[name] = tasks.get(name) or {}
            change(tasks[name])
        return _saying(text, data)

    return _revise(make, approve)


def _reverted(now: Any, before: Any, after: Any) -> Any:
    """`now`, less the change from `before` to `after`."""
    if before == after:
        return now
    if now == after:
        return deepcopy(before) if before else type(now)()
    if isinstance(now, dict):
        before = before or {}
        after = after or {}
        return {key: _reverted(now.get(key, ""), before.get(key, ""), after.get(key, "")) for key in now | before}
    if isinstance(now, list):
        before = before or []
        after = after or []
        lost = [item for item in before if item not in after]
        return list(unique_everseen([*(item for item in now if item in before or item not in after), *lost], repr))
    return now if after else now or before


def undo(revision: Revision) -> None:
    """What somebody has typed into the file since then stays."""

    def make(text: str) -> str:
        if text == revision.after:
            return revision.before
        before = {"format": "1"} | _data(revision.before)
        return _saying(text, _reverted(_data(text), before, _data(revision.after)))

    _revise(make, bool)


def append(entry: Entry, key: str, item: Any) -> None:
    entry[key] = entry.get(key) or []
    entry[key] += [item] * (item not in entry[key])


def move_video(entry: Entry, video: str, source: str, target: str) -> None:
    videos = entry["videos"] = entry.get("videos") or {}
    videos[source] = [other for other in videos.get(source, ()) if other != video]
    if target:
        append(videos, target, video)
