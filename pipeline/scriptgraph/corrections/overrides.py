"""overrides.yaml: a user's corrections to articles, videos, labels and steps."""

import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, ValidationError, model_validator
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML, YAMLError

from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs.files import read_text
from scriptgraph.inputs.pathsets import StepText, StepTexts
from scriptgraph.inputs.tables import seconds
from scriptgraph.params import Section, read_yaml
from scriptgraph.records import MAX_STEPS
from scriptgraph.storage.cache import digest
from scriptgraph.text.titles import task_key
from scriptgraph.text.words import did_you_mean

Time = Annotated[float, BeforeValidator(lambda given: seconds(str(given), "overrides.yaml, at"))]


def _listed(given: Any) -> Any:
    """One step needs no list."""
    return [given] if isinstance(given, str) else given


def _several_orders(given: Any) -> Any:
    """One order needs no outer list."""
    return [given] if isinstance(given, list) and all(isinstance(step, str) for step in given) else given


class _Entry(Section):
    @model_validator(mode="before")
    @classmethod
    def _a_key_without_a_value_says_nothing(cls, given: Any) -> Any:
        if isinstance(given, dict):
            return {key: value for key, value in given.items() if value != "" or key not in cls.model_fields}
        return given or {}


class Choice(_Entry):
    pin: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()


class VideoChoice(Choice):
    """`pin` and `exclude` choose what a task learns from. The others only choose whose evidence counts."""

    include: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()


class Rejection(Section):
    video: str
    step: str
    at: Time | None = None  # of one quote; without it, the video neither shows nor denies the step


class Confirmation(Section):
    video: str
    step: str
    at: Time


class Placement(_Entry):
    step: str
    after: Annotated[tuple[str, ...], BeforeValidator(_listed)] = ()  # with none, it comes first
    any_order_with: str = ""


class Picture(Section):
    step: str
    video: str = ""  # without it, the step has no picture
    at: Time = 0


class Override(_Entry):
    articles: Choice = Choice()
    videos: VideoChoice = VideoChoice()
    labels: dict[str, str] = {}  # noqa: RUF012 (pydantic copies defaults)
    steps: StepTexts | None = None
    add: tuple[StepText, ...] = Field(default=(), max_length=MAX_STEPS)
    reword: dict[str, StepText] = {}  # noqa: RUF012
    merge: dict[str, str] = {}  # noqa: RUF012
    drop: tuple[str, ...] = ()
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    order: Annotated[tuple[tuple[str, ...], ...], BeforeValidator(_several_orders)] = ()
    move: tuple[Placement, ...] = ()
    pictures: tuple[Picture, ...] = ()
    confirm: tuple[Confirmation, ...] = ()
    reject: tuple[Rejection, ...] = ()

    def early_digest(self) -> str:
        """Of the keys that decide what a task learns from, which only a run can apply."""
        return digest(self.articles, self.labels, self.steps, self.videos.pin, self.videos.exclude)

    def renamed(self, rename: Callable[[str, str], str]) -> "Override":
        """With `rename(key, name)` in place of each name of a step."""
        changes: dict[str, object] = {
            "reword": {rename("reword", name): text for name, text in self.reword.items()},
            "merge": {rename("merge", name): rename("merge", into) for name, into in self.merge.items()},
            "order": tuple(tuple(rename("order", name) for name in names) for names in self.order),
        }
        for key in ("drop", "required", "optional"):
            changes[key] = tuple(rename(key, name) for name in getattr(self, key))
        for key in ("move", "pictures", "confirm", "reject"):
            changes[key] = tuple(one.model_copy(update={"step": rename(key, one.step)}) for one in getattr(self, key))
        return self.model_copy(update=changes)


class Overrides(Section):
    format: Literal["1"]
    tasks: dict[str, Override] = {}  # noqa: RUF012

    def of(self, task: str) -> Override:
        return next((entry for name, entry in self.tasks.items() if task_key(name) == task_key(task)), Override())


_SECTIONS_BY_DEPTH: dict[int, list[type[Section]]] = {
    1: [Overrides],
    3: [Override],
    4: [VideoChoice],
    5: [Confirmation, Placement],
}
_FAULTS = {  # by pydantic's name
    "missing": "is missing",
    "tuple_type": "has to be a list, such as [one, two]",
    "string_type": "has to hold plain words. Put them in quotation marks if they hold a colon",
    "dict_type": "has to hold pairs, such as {one: two}",
    "model_type": "has to hold keys with their values",
}


def read_overrides(path: Path) -> Overrides:
    """Every value stays text, so that ids such as 007 survive. Without the file, there are none."""
    return as_overrides(read_yaml(path, "base") if path.exists() else {}, path)


def _where(path: Path, keys: Sequence[str | int]) -> str:
    """The line of the file to which these keys lead, as far as it has them."""
    line = 0
    with suppress(OSError, LookupError, AttributeError, TypeError, YAMLError):
        node = YAML().load(path)
        for key in keys:
            line = node.lc.data[key][0]
            node = node[key]
    return f"{path}, line {line + 1}"


def _in_words(fault: ErrorDetails, path: Path) -> str:
    keys = fault["loc"]
    key = next((key for key in reversed(keys) if isinstance(key, str)), "the file")
    if fault["type"] == "extra_forbidden":
        known = (name for section in _SECTIONS_BY_DEPTH[len(keys)] for name in section.model_fields if name != key)
        told = f"there is no key {key!r} here.{did_you_mean(key, known)}"
    else:
        told = f"`{key}` {_FAULTS.get(fault['type']) or 'is wrong: ' + fault['msg'].lower()}."
    return f"{_where(path, keys)}: {told}"


def unknown_tasks(path: Path, overrides: Overrides, tasks: Collection[str]) -> list[str]:
    """A remark on each entry that is for none of the `tasks`, and does not make a task by giving its steps."""
    known = set(map(task_key, tasks))
    return [
        f"{_where(path, ('tasks', name))}: there is no task {name!r}, so its corrections are not used."
        + did_you_mean(name, tasks)
        for name, override in overrides.tasks.items()
        if task_key(name) not in known and not override.steps
    ]


def as_overrides(document: Any, path: Path) -> Overrides:
    if isinstance(document, dict) and not document.get("tasks"):
        document = {"format": "1"} | document | {"tasks": {}}
    try:
        overrides = Overrides.model_validate(document)
    except ValidationError as error:
        raise ScriptgraphError("\n".join(_in_words(fault, path) for fault in error.errors()[:5])) from None
    if len(set(map(task_key, overrides.tasks))) < len(overrides.tasks):
        raise ScriptgraphError(f"{path}: two entries under `tasks` name the same task. Join them.")
    return overrides


def cut_by_comments(path: Path) -> list[str]:
    """The lines on which an unquoted `#` may have cut a step short, as in `Use a #2 screwdriver`."""
    return [
        f"{path}, line {number}: YAML reads the rest of the line from `#` on as a comment. "
        "If it is part of the step, put the step in quotation marks."
        for number, line in enumerate(read_text(path).split("\n"), 1)
        if re.match(r"""\s*(?:- +|[^#"':]+: +)[^#"'\s][^#"]*?(?<![\]}:\s])(?: #|\s+#\S)""", line)
        and not re.match(r"\s*format:", line)
    ]
