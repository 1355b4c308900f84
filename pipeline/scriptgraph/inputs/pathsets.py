"""Step lists, path sets and queries, and the paper's released sequence files."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, StrictInt

from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs.files import Skipped, first_character, read_json, read_json_lines, read_lines
from scriptgraph.inputs.markdown import as_list_items, read_markdown
from scriptgraph.params import validated
from scriptgraph.records import MAX_STEP_LENGTH, MAX_STEPS, Article, PathSet, Query, first_occurrences
from scriptgraph.text.instructions import names_a_method
from scriptgraph.text.titles import task_key

StepText = Annotated[str, Field(pattern=r"\S", max_length=MAX_STEP_LENGTH)]
StepTexts = Annotated[tuple[StepText, ...], Field(min_length=1, max_length=MAX_STEPS)]
Ids = tuple[StrictInt, ...]


class _Steps(BaseModel):
    steps: StepTexts


class _PathSet(_Steps):
    task: str = Field(pattern=r"\S")
    paths: tuple[Ids, ...]
    linear: tuple[Ids, ...] | None = None
    conflicts: tuple[tuple[StrictInt, StrictInt], ...] = ()


class _Query(BaseModel):
    task: str
    prefix: Ids
    steps: StepTexts | None = None
    linear: tuple[Ids, ...] = ()


def check_ids(ids: Iterable[int], size: int, where: str) -> None:
    for step in ids:
        if not 0 <= step < size:
            raise ScriptgraphError(
                f"{where}: there is no step {step}. Ids are positions in `steps`, from 0 to {size - 1}."
            )


def _steps_of_a_record(path: Path, task: str) -> object:
    """Of a graph, a path set, or a plain list."""
    one_a_line = path.suffix.lower() == ".jsonl"
    records = [record for _, record in read_json_lines(path)] if one_a_line else [read_json(path)]
    if len(records) > 1:
        records = [one for one in records if isinstance(one, dict) and task_key(str(one.get("task"))) == task_key(task)]
    if not records:
        raise ScriptgraphError(f"{path}: it does not hold just one task. Name one of its tasks with --task.")
    steps = records[0].get("steps") if isinstance(records[0], dict) else records[0]
    if not isinstance(steps, list):
        return steps
    return [step.get("text") if isinstance(step, dict) else step for step in steps]


def _procedure(path: Path, task: str) -> list[Article]:
    """The parts of the task, if the file is Markdown."""
    if path.suffix.lower() not in (".md", ".markdown") and not any(re.match(r"#+ ", line) for line in read_lines(path)):
        return []
    articles = list(read_markdown(path, Skipped()))
    if len(titles := dict.fromkeys(article.title for article in articles)) > 1:
        articles = [article for article in articles if task_key(article.title) == task_key(task)]
        if not articles:
            raise ScriptgraphError(f"{path}: it holds several tasks ({'; '.join(titles)}). Name one with --task.")
    return articles


def own_article(steps: object, where: Path | str, warnings: tuple[str, ...] = ()) -> Article:
    if not steps:
        raise ScriptgraphError(f"{where}: it holds no steps. Write one step a line.")
    return Article("", "", validated(_Steps, {"steps": steps}, where).steps, True, warnings)


def read_procedure(path: Path, task: str = "") -> Article:
    """The steps of a plain list, of a Markdown procedure with its warnings, or of a graph, whose ids they keep."""
    if path.suffix.lower() in (".json", ".jsonl"):
        return own_article(_steps_of_a_record(path, task), path)
    parts = _procedure(path, task)
    plain = [
        re.sub(r"^(\d+[.)]|[-*])\s+", "", as_list_items(line))
        for line in read_lines(path)
        if not re.match(r"#+ ", line)
    ]
    steps = [step for part in parts for step in part.steps] or plain
    return own_article(steps, path, tuple(warning for part in parts for warning in part.warnings))


def read_methods(path: Path, task: str) -> list[Article]:
    """The same steps, part by part where headings name rival methods."""
    whole = read_procedure(path, task)
    parts = [] if path.suffix.lower() in (".json", ".jsonl") else list(_procedure(path, task))
    return parts if any(names_a_method(part.part) for part in parts) else [whole]


def _sequences(path: Path) -> list[list[str]]:
    entries = read_json(path)
    if not isinstance(entries, list) or not all(isinstance(entry, str) for entry in entries):
        raise ScriptgraphError(f"{path}: a path set is JSON Lines. Write one object a line, with no list around them.")
    return [[step.strip() for step in entry.split("<->") if step.strip()] for entry in entries]


def _read_released(path: Path) -> list[tuple[str, object]]:
    """The paper's files name no tasks, so each is named by its number and first step."""
    entries = _sequences(path)
    names = [re.sub("(in|out)put(?!.*(in|out)put)", side, path.name) for side in ("input", "output")]
    inputs, outputs = map(path.with_name, names)
    if inputs == outputs or not (inputs.exists() and outputs.exists()):
        raise ScriptgraphError(
            f"{path}: sequence files come as a pair, *input*.json and *output*.json. Put both in one folder."
        )
    libraries, routes = (entries if file == path else _sequences(file) for file in (inputs, outputs))
    if len(libraries) != len(routes):
        raise ScriptgraphError(
            f"{inputs} has {len(libraries)} entries but {outputs} has {len(routes)}. Give a matching pair."
        )
    tasks: dict[frozenset[str], tuple[list[str], list[list[int]]]] = {}
    for number, (library, route) in enumerate(zip(libraries, routes), 1):
        steps, paths = tasks.setdefault(frozenset(library), (library, []))
        if not steps or not set(route) <= set(steps):
            raise ScriptgraphError(
                f"{outputs}, entry {number}: its steps are not those in {inputs.name}. Give a matching pair."
            )
        paths.append([steps.index(step) for step in route])
    return [
        (str(path), {"task": f"Task {number}: {steps[0]}", "steps": steps, "paths": paths})
        for number, (steps, paths) in enumerate(tasks.values(), 1)
    ]


def read_pathsets(path: Path, skipped: Skipped) -> list[PathSet]:
    tasks: dict[str, PathSet] = {}
    for where, record in _read_released(path) if first_character(path) == "[" else read_json_lines(path):
        given = validated(_PathSet, record, where)
        groups: Sequence[Sequence[int]] = (*given.paths, *(given.linear or ()), *given.conflicts)
        check_ids((step for group in groups for step in group), len(given.steps), where)
        for route in given.paths:
            if not route:
                skipped.add("empty path", where)
            elif len(set(route)) < len(route):
                skipped.add("repeats of a step within a path, whose first occurrence counts", where)
        earlier = tasks.get(given.task) or PathSet(given.task, given.steps)
        if earlier.steps != given.steps:
            raise ScriptgraphError(f"{where}: {given.task!r} stands above with other steps. Rename one of the two.")
        tasks[given.task] = PathSet(
            given.task,
            given.steps,
            earlier.paths + tuple(first_occurrences(route) for route in given.paths if route),
            earlier.linear + tuple(map(first_occurrences, given.linear or ())),
            earlier.conflicts + given.conflicts,
        )
    return list(tasks.values())


def read_queries(path: Path) -> list[tuple[str, dict[str, object], Query]]:
    """Each query, after its place and the record as it was written."""
    queries = []
    for where, record in read_json_lines(path):
        given = validated(_Query, record, where)
        queries.append((where, record, Query(given.task, first_occurrences(given.prefix), given.steps, given.linear)))
    return queries
