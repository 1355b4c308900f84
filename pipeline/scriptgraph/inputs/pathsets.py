"""Step lists, path sets and queries, and the paper's released sequence files."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, Field, StrictInt
from pydantic_core import PydanticCustomError

from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs.documents import DOCUMENTS, is_mostly_lists, read_document
from scriptgraph.inputs.files import Skipped, first_character, read_json, read_json_lines, suffix_of
from scriptgraph.params import validated
from scriptgraph.records import MAX_STEP_LENGTH, MAX_STEPS, Article, PathSet, first_occurrences
from scriptgraph.text.titles import task_key
from scriptgraph.text.words import one_line


def _within_limits(steps: tuple[str, ...]) -> tuple[str, ...]:
    if len(steps) > MAX_STEPS:
        raise PydanticCustomError("limit", f"{len(steps)} different ones are over the limit of {MAX_STEPS} in a task")
    if max(map(len, steps)) > MAX_STEP_LENGTH:
        raise PydanticCustomError("limit", f"one is over the limit of {MAX_STEP_LENGTH:,} characters")
    return steps


_Text = Annotated[str, Field(pattern=r"\S")]
StepText = Annotated[_Text, Field(max_length=MAX_STEP_LENGTH)]
StepTexts = Annotated[tuple[_Text, ...], Field(min_length=1), AfterValidator(_within_limits)]
Ids = tuple[StrictInt, ...]


class _Steps(BaseModel):
    steps: StepTexts


class _PathSet(_Steps):
    task: _Text
    paths: tuple[Ids, ...]
    linear: tuple[Ids, ...] | None = None
    conflicts: tuple[tuple[StrictInt, StrictInt], ...] = ()


class Query(BaseModel):
    task: str
    prefix: Ids
    steps: StepTexts | None = None
    linear: tuple[Ids, ...] = ()


def check_ids(ids: Iterable[int], size: int, where: str) -> None:
    """Refuse an id that a task of `size` steps does not have."""
    for step in ids:
        if not 0 <= step < size:
            raise ScriptgraphError(
                f"{where}: there is no step {step}. Ids are positions in `steps`, from 0 to {size - 1}."
            )


def _steps_of_a_record(path: Path, task: str) -> object:
    """Of a graph, a path set, or a plain list."""
    records = [record for _, record in read_json_lines(path)] if suffix_of(path) == ".jsonl" else [read_json(path)]
    if len(records) > 1:
        records = [one for one in records if isinstance(one, dict) and task_key(str(one.get("task"))) == task_key(task)]
    match records:
        case [{"steps": [*steps]} | [*steps], *_]:
            return [step.get("text") if isinstance(step, dict) else step for step in steps]
    raise ScriptgraphError(f"{path}: it does not hold the `steps` of just one task. Name one of its tasks with --task.")


def own_article(steps: object, where: Path | str) -> Article:
    """The user's own list of `steps`, held to the limits. Messages name it by `where`."""
    if not steps:
        raise ScriptgraphError(f"{where}: it holds no steps. Write one step a line.")
    return Article("", "", validated(_Steps, {"steps": steps}, where).steps, own=True)


def read_methods(path: Path, task: str) -> list[Article]:
    """The parts of a Markdown or Word procedure, or else the one list of a plain file or a graph, whose ids it keeps.

    `task` chooses among the tasks of a file that has several.
    """
    if suffix_of(path) in (".json", ".jsonl"):
        return [own_article(_steps_of_a_record(path, task), path)]
    text = read_document(path)
    is_a_document = suffix_of(path) in DOCUMENTS
    parts = []
    skipped = Skipped()
    if is_a_document or re.search(r"(?m)^#+ ", text):
        from scriptgraph.inputs.markdown import read_markdown  # its libraries are slow to import

        parts = list(read_markdown(path, skipped))
    # A plain list may have a `#` comment and a stray bullet or two.
    has_a_list = len(_all_steps(parts)) > 1 and (is_a_document or re.search(r"(?m)^2[.)]", text))
    if not (parts and (has_a_list or is_mostly_lists(re.sub(r"(?m)^#+ .*", "", text)))):
        lines = re.findall(r"(?m)^(?![ \t]*#+ )[^\S\n]*(?:\d+[.)](?!\d)|[-*](?=\s)|[•◦▪‣●·])?+[^\S\n]*(\S.*)", text)
        return [own_article(list(map(one_line, lines)), path)]
    skipped.report()
    titles = dict.fromkeys(part.title for part in parts)
    if len(titles) > 1:
        parts = [part for part in parts if task_key(part.title) == task_key(task)]
        if not parts:
            raise ScriptgraphError(f"{path}: it holds several tasks ({'; '.join(titles)}). Name one with --task.")
    own_article(_all_steps(parts), path)  # the limits are on the whole
    return parts


def _all_steps(parts: list[Article]) -> tuple[str, ...]:
    return sum((part.steps for part in parts), ())


def read_procedure(path: Path, task: str = "") -> Article:
    """What `read_methods` gives, as one list."""
    return Article("", "", _all_steps(read_methods(path, task)))


def _sequences(path: Path) -> list[list[str]]:
    entries = read_json(path)
    if not isinstance(entries, list) or not all(isinstance(entry, str) for entry in entries):
        raise ScriptgraphError(f"{path}: a path set is JSON Lines. Write one object a line, with no list around them.")
    return [list(filter(None, map(str.strip, entry.split("<->")))) for entry in entries]


def _read_released(path: Path) -> Iterator[tuple[str, object]]:
    """The paper's files name no tasks, so each is named by its number and first step."""
    libraries, routes = (
        _sequences(path.with_name(re.sub("(in|out)put(?!.*(in|out)put)", side, path.name)))
        for side in ("input", "output")
    )
    fitting = (library and set(route) <= set(library) for library, route in zip(libraries, routes))
    if not (re.search("(in|out)put", path.name) and len(libraries) == len(routes) and all(fitting)):
        raise ScriptgraphError(
            f"{path}: sequence files come as a matching pair, *input*.json and *output*.json. Put both in one folder."
        )
    tasks: dict[frozenset[str], Any] = {}
    for library, route in zip(libraries, routes):
        task = tasks.setdefault(frozenset(library), {"task": f"Task {len(tasks) + 1}: {library[0]}", "steps": library})
        yield str(path), task | {"paths": [list(map(task["steps"].index, route))]}


def read_pathsets(path: Path, skipped: Skipped) -> list[PathSet]:
    """One for each task, however many lines of the file it has."""
    tasks: dict[str, PathSet] = {}
    for where, record in _read_released(path) if first_character(path) == "[" else read_json_lines(path):
        given = validated(_PathSet, record, where)
        check_ids(chain(*given.paths, *given.linear or (), *given.conflicts), len(given.steps), where)
        for route in given.paths:
            if not route:
                skipped.add("empty path", where)
            elif len(set(route)) < len(route):
                skipped.add("repeats of a step within a path, whose first occurrence counts", where)
        earlier = tasks.get(given.task) or PathSet(given.task, given.steps)
        if earlier.steps != given.steps:
            raise ScriptgraphError(f"{where}: {given.task!r} stands above with other steps. Rename one of the two.")
        tasks[given.task] = replace(
            earlier,
            paths=(*earlier.paths, *map(first_occurrences, filter(None, given.paths))),
            linear=(*earlier.linear, *map(first_occurrences, given.linear or ())),
            conflicts=earlier.conflicts + given.conflicts,
        )
    return list(tasks.values())
