"""overrides.yaml: a user's corrections to articles, videos, labels and steps."""

import re
from pathlib import Path
from typing import Any, Literal

from pydantic import field_validator

from scriptgraph.errors import ScriptgraphError
from scriptgraph.params import Section, read_yaml, validated
from scriptgraph.sources.opening import read_text
from scriptgraph.sources.pathsets import StepTexts
from scriptgraph.text.titles import task_key

EXCLUDED = "excluded in overrides.yaml"


class Choice(Section):
    pin: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()


class Rejection(Section):
    video: str
    step: str


class Override(Section):
    """Steps are named by their text or their id."""

    articles: Choice = Choice()
    videos: Choice = Choice()
    labels: dict[str, str] = {}  # noqa: RUF012 (pydantic copies defaults)
    steps: StepTexts | None = None
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    order: tuple[tuple[str, ...], ...] = ()
    reject: tuple[Rejection, ...] = ()

    @field_validator("order", mode="before")
    @classmethod
    def _one_order_needs_no_outer_list(cls, value: Any) -> Any:
        return [value] if isinstance(value, list) and all(isinstance(step, str) for step in value) else value


class Overrides(Section):
    format: Literal["1"]
    tasks: dict[str, Override] = {}  # noqa: RUF012

    def of(self, task: str) -> Override:
        return next((entry for name, entry in self.tasks.items() if task_key(name) == task_key(task)), Override())


def read_overrides(path: Path) -> Overrides:
    document = read_yaml(path, "base")  # every value stays text, so that ids such as 007 and 1e5 survive
    if isinstance(document, dict) and not document.get("tasks"):
        document = {"format": "1"} | document | {"tasks": {}}
    overrides = validated(Overrides, document, path)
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
