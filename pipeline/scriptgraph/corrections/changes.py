"""What each button of the page does to a task's entry in overrides.yaml."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal

import networkx as nx
from pydantic import Field

from scriptgraph.corrections.answers import is_at
from scriptgraph.corrections.overrides_file import Entry, append, move_video
from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs.tables import seconds
from scriptgraph.params import Section
from scriptgraph.records import MAX_STEP_LENGTH, Library, Mention
from scriptgraph.steps.names import StepFinder
from scriptgraph.text.words import one_line

Kind = Literal[
    "confirm",
    "reject",
    "reword",
    "add",
    "drop",
    "restore",
    "merge",
    "before",
    "required",
    "optional",
    "unset",
    "ignore",
    "include",
]


class Change(Section):
    """Steps are given by their keys, so that a page that is out of date can change no other step."""

    task: str
    kind: Kind
    step: str = ""
    other: str = ""  # the step that it is merged into, comes before, or is added after
    text: str = Field(default="", max_length=MAX_STEP_LENGTH)
    video: str = ""
    at: float = Field(default=0, ge=0)  # where the passage starts
    until: float = 0


@dataclass(frozen=True)
class Editor:
    library: Library
    entry: Entry
    find: Callable[[str, str], int | None]  # the step that a name stands for, under some key of the entry

    def _step(self, key: str) -> int:
        if (step := StepFinder([step.name for step in self.library.steps], {})(key)) is None:
            raise ScriptgraphError("That step is no longer there. Reload the page.")
        return step

    def _name(self, step: int) -> str:
        """A discovered step is also added, so that it stays with its corrections when new videos would lose it."""
        own = self.library.steps[step]
        if own.discovered:
            append(self.entry, "add", own.name)
        return own.name

    def _remove(self, step: int, *keys: str) -> None:
        for key in keys:
            given = self.entry.get(key) or []
            names = [name for name in given if self.find(key, name) != step]
            self.entry[key] = {name: given[name] for name in names} if isinstance(given, dict) else names

    def _set(self, key: str, step: int, name: str, value: str) -> None:
        given = self.entry[key] = self.entry.get(key) or {}
        given[next((own for own in given if self.find(key, own) == step), name)] = value

    def _put_before(self, step: int, other: int) -> None:
        """The step leaves each of the user's orders that would hold it back."""
        given: list[Any] = self.entry.get("order") or []
        orders = [given] if given and isinstance(given[0], str) else given
        ids = [[self.find("order", name) for name in names] for names in orders]
        graph = nx.DiGraph([pair for own in ids for pair in pairwise(one for one in own if one is not None)])
        later = {other, *(nx.descendants(graph, other) if other in graph else ())}
        kept = []
        for names, own in zip(orders, ids):
            at = own.index(step) if step in own else 0
            parts = [names[:at] + names[at + 1 :], names[at:]] if later & set(own[:at]) else [names]
            kept += [part for part in parts if len(part) > 1]
        self.entry["order"] = kept
        append(self.entry, "order", [self._name(step), self._name(other)])

    def _answer(self, change: Change, step: int) -> None:
        name = self._name(step) if change.kind == "confirm" else self.library.steps[step].name

        moment = Mention(step, change.at, change.until, 1, "")

        def is_overruled(key: str, old: dict[str, str]) -> bool:
            is_there = is_at(moment, seconds(old["at"], key)) if "at" in old else change.kind == "confirm"
            return old["video"] == change.video and self.find(key, old["step"]) == step and is_there

        for key in ("confirm", "reject"):
            self.entry[key] = [old for old in self.entry.get(key, ()) if not is_overruled(key, old)]
        append(self.entry, change.kind, {"video": change.video, "step": name, "at": f"{change.at:.12g}"})

    def _add(self, text: str, after: str) -> None:
        if (step := self.find("add", text)) is not None:
            self._restore(step)
            if after and self._step(after) != step:
                self._put_before(self._step(after), step)
            return
        append(self.entry, "add", text)
        if after:
            orders = self.entry.get("order") or []
            self.entry["order"] = [orders] if orders and isinstance(orders[0], str) else orders
            append(self.entry, "order", [self._name(self._step(after)), text])

    def _restore(self, step: int) -> None:
        self._remove(step, "drop", "merge")
        append(self.entry, "add", self.library.steps[step].name)

    def apply(self, change: Change) -> None:
        kind = change.kind
        text = one_line(change.text)
        if kind in ("reword", "add") and not text:
            raise ScriptgraphError("A step needs some words.")
        if kind in ("ignore", "include"):
            was_ignored = change.video in (self.entry.get("videos") or {}).get("ignore", ())
            move_video(self.entry, change.video, "ignore", "" if was_ignored and kind == "include" else kind)
            return
        if kind == "add":
            self._add(text, change.other)
            return
        step = self._step(change.step)
        if kind in ("confirm", "reject"):
            self._answer(change, step)
        elif kind == "reword":
            self._set("reword", step, self._name(step), text)
        elif kind == "merge":
            self._set("merge", step, self.library.steps[step].name, self._name(self._step(change.other)))
        elif kind == "drop":
            append(self.entry, "drop", self.library.steps[step].name)
        elif kind == "restore":
            self._restore(step)
        elif kind == "before":
            self._put_before(step, self._step(change.other))
        else:
            self._remove(step, "required", "optional")
            if kind != "unset":
                append(self.entry, kind, self._name(step))
