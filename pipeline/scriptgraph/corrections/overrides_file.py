"""Writing to overrides.yaml. Each change starts from the file as it is now, and keeps all else that it says."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from more_itertools import unique_everseen
from ruamel.yaml import YAMLError

from scriptgraph.corrections.overrides import Overrides, as_overrides, read_overrides
from scriptgraph.corrections.yaml_merge import edited, load, plain
from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs.files import read_text
from scriptgraph.storage.disk import write_bytes
from scriptgraph.storage.locks import locked
from scriptgraph.text.titles import task_key

Entry = dict[str, Any]  # a task's overrides, as the file has them
Document = dict[str, Any]


class Revision(NamedTuple):
    """The file before and after a change, and what it said each time."""

    before: bytes
    after: bytes
    said_before: Document
    said_after: Document


def _tidied(new: Any, old: Any) -> Any:
    """Without the keys that a change has left empty."""
    if not isinstance(new, dict):
        return new
    old = old if isinstance(old, dict) else {}
    tidy = {key: _tidied(value, old.get(key)) for key, value in new.items()}
    return {key: value or old[key] for key, value in tidy.items() if value or (key in old and not old[key])}


def _content(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""


def _revise(path: Path, make: Callable[[Document], Document], approve: Callable[[Overrides], object]) -> Revision:
    with locked("correction", path.parent):
        while True:
            before = _content(path)
            read_overrides(path)
            text = read_text(path) if before else ""
            said = {"format": "1"} | load(text)
            wanted = _tidied(make(plain(said)), said)
            approve(as_overrides(wanted, path))
            after = before
            if wanted != said:
                try:
                    after = edited(text, wanted).replace("\n", "\r\n" if b"\r\n" in before else "\n").encode()
                except YAMLError as error:
                    raise ScriptgraphError(
                        f"{path} is left as it was, since it could not be changed safely: {error}. "
                        "Make the change by hand."
                    ) from None
            if _content(path) == before:  # else somebody has just saved it
                write_bytes(path, after)
                return Revision(before, after, said, wanted)


def change_tasks(
    path: Path, changes: Mapping[str, Callable[[Entry], object]], approve: Callable[[Overrides], object] = bool
) -> Revision:
    """Each function changes its task's entry in place. `approve` may refuse the result before it is written."""

    def make(document: Document) -> Document:
        tasks = document["tasks"] = document.get("tasks") or {}
        for task, change in changes.items():
            name = next((name for name in tasks if task_key(name) == task_key(task)), task)
            tasks[name] = tasks.get(name) or {}
            change(tasks[name])
        return document

    return _revise(path, make, approve)


def _reverted(now: Any, before: Any, after: Any) -> Any:
    """`now`, less the change from `before` to `after`."""
    if before == after:
        return now
    if now == after:
        return before or type(now)()
    if isinstance(now, dict):
        before = before or {}
        after = after or {}
        return {key: _reverted(now.get(key, ""), before.get(key, ""), after.get(key, "")) for key in now | before}
    if isinstance(now, list):
        kept = [item for item in now if item in (before or ()) or item not in (after or ())]
        lost = [item for item in before or () if item not in (after or ())]
        return list(unique_everseen([*kept, *lost], repr))
    return now if after else now or before


def undo(path: Path, revision: Revision) -> None:
    """What somebody has typed into the file since then stays."""
    if _content(path) == revision.after:
        write_bytes(path, revision.before)
    else:
        _revise(path, lambda now: _reverted(now, revision.said_before, revision.said_after), bool)


def append(entry: Entry, key: str, item: Any) -> None:
    entry[key] = entry.get(key) or []
    if item not in entry[key]:
        entry[key].append(item)


def move_video(entry: Entry, video: str, source: str, target: str) -> None:
    videos = entry["videos"] = entry.get("videos") or {}
    videos[source] = [other for other in videos.get(source, ()) if other != video]
    if target:
        append(videos, target, video)
