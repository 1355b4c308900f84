"""What each button of the page does to a task's entry in overrides.yaml."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from more_itertools import collapse
from pydantic import Field

from scriptgraph.corrections.answers import is_at
from scriptgraph.corrections.overrides_file import Entry, append, move_video
from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs.tables import seconds
from scriptgraph.params import Section
from scriptgraph.records import MAX_STEP_LENGTH, Cue, Library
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
    "move",
    "any_order",
    "required",
    "optional",
    "unset",
    "picture",
    "usual_picture",
    "ignore",
    "include",
]


class Change(Section):
    """Steps are given by their keys, so that a page that is out of date can change no other step."""

    task: str
    kind: Kind
    step: str = ""
    other: str = ""  # the step that it is merged into, or is in any order with
    after: tuple[str, ...] | None = None  # the steps that it is put straight after; it comes first if there are none
    text: str = Field(default="", max_length=MAX_STEP_LENGTH)
    video: str = ""  # a `picture` without one takes the step's picture away
    at: float = Field(default=0, ge=0)  # where the passage starts
    until: float = 0


class Editor(NamedTuple):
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
        def without(key: str, given: Any) -> Any:
            if isinstance(given, dict):
                return {name: value for name, value in given.items() if self.find(key, name) != step}
            if given and isinstance(given[0], list):  # several orders
                return [order for order in (without(key, names) for names in given) if len(order) > 1]
            return [one for one in given if self.find(key, one["step"] if isinstance(one, dict) else one) != step]

        for key in keys:
            self.entry[key] = without(key, self.entry.get(key) or [])

    def _set(self, key: str, step: int, name: str, value: str) -> None:
        given = self.entry[key] = self.entry.get(key) or {}
        given[next((own for own in given if self.find(key, own) == step), name)] = value

    def _forget_moves(self, step: int) -> None:
        """Unless another step was put beside it, and would then move too."""
        places = (one.get("any_order_with") or one.get("after") for one in self.entry.get("move") or ())
        if all(self.find("move", name) != step for name in collapse(filter(None, places))):
            self._remove(step, "move")

    def _move(self, name: str, change: Change) -> None:
        if change.kind == "any_order":
            place: Entry = {"any_order_with": self._name(self._step(change.other))}
        else:
            place = {"after": [self._name(self._step(key)) for key in change.after or ()]}
        self.entry["move"] = [*(self.entry.get("move") or ()), {"step": name, **place}]

    def _answer(self, change: Change, step: int, name: str) -> None:
        moment = Cue(change.at, change.until, "")

        def is_overruled(key: str, old: dict[str, str]) -> bool:
            is_there = is_at(moment, seconds(old["at"], key)) if "at" in old else change.kind == "confirm"
            return old["video"] == change.video and self.find(key, old["step"]) == step and is_there

        for key in ("confirm", "reject"):
            self.entry[key] = [old for old in self.entry.get(key, ()) if not is_overruled(key, old)]
        append(self.entry, change.kind, {"video": change.video, "step": name, "at": f"{change.at:.12g}"})

    def _add(self, text: str, change: Change) -> None:
        """A step that the task has already is put back."""
        if (step := self.find("add", text)) is not None:
            self._remove(step, "drop", "merge")
            text = self.library.steps[step].name
        append(self.entry, "add", text)
        if change.after is not None:
            self._move(text, change)

    def _change_step(self, step: int, text: str, change: Change) -> None:
        name = self.library.steps[step].name
        match change.kind:
            case "confirm":
                self._answer(change, step, self._name(step))
            case "reject":
                self._answer(change, step, name)
            case "reword":
                if StepFinder(self.library.texts, {})(text) not in (None, step):
                    raise ScriptgraphError(
                        f"Another step has the words “{text}”. Merge the two, or choose other words."
                    )
                self._set("reword", step, self._name(step), text)
            case "merge":
                self._remove(step, "required", "optional", "order", "pictures")
                self._forget_moves(step)
                self._set("merge", step, name, self._name(self._step(change.other)))
            case "drop":
                append(self.entry, "drop", name)
            case "restore":
                self._add(name, change)
            case "move" | "any_order":
                self._remove(step, "order")
                self._forget_moves(step)
                self._move(self._name(step), change)
            case "usual_picture":
                self._remove(step, "pictures")
            case "picture":
                self._remove(step, "pictures")
                frame = {"video": change.video, "at": f"{change.at:.12g}"} if change.video else {}
                append(self.entry, "pictures", {"step": self._name(step), **frame})
            case status:
                self._remove(step, "required", "optional")
                if status != "unset":
                    append(self.entry, status, self._name(step))

    def apply(self, change: Change) -> None:
        text = one_line(change.text)
        match change.kind:
            case "reword" | "add" if not text:
                raise ScriptgraphError("A step needs some words.")
            case "include" if change.video in (self.entry.get("videos") or {}).get("ignore", ()):
                move_video(self.entry, change.video, "ignore", "")
            case "ignore" | "include":
                move_video(self.entry, change.video, "ignore", change.kind)
            case "add":
                self._add(text, change)
            case _:
                self._change_step(self._step(change.step), text, change)
