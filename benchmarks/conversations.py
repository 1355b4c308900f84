"""The tracker's reactions to synthetic remarks on tasks that nothing was fitted on.

Each remark meets the state that its conversation should have reached. A reaction is right if it changes just the steps
that it should, and takes the question for what it is. To ask is not right, and not a wrong mark either.
"""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, median

import numpy as np

from benchmarks.common import show
from scriptgraph.graph.assembly import build_graph
from scriptgraph.graph.queries import Rules
from scriptgraph.params import load_params
from scriptgraph.paths import move_shares
from scriptgraph.reader.interface import ORDINALS
from scriptgraph.reader.trained import TrainedReader
from scriptgraph.records import Library, PathSet, Route, Step
from scriptgraph.text.instructions import is_optional
from scriptgraph.tracker.tracker import Heard, Tracker
from training.lessons import HELD_OUT_TALK, REMARK

_CHANGES = {"undo": "undone", "skip": "skipped", "choose": "chosen"} | dict.fromkeys(
    ("done", "all", "yes", *ORDINALS), "done"
)


@dataclass(frozen=True)
class Turn:
    rules: Rules
    state: str  # of a tracker that has understood every remark before it
    words: str
    act: str
    steps: Route  # that the act changes
    question: str
    about: Route
    named: Route | None  # the steps that its words name; none where the labels do not say

    def tracker(self) -> Tracker:
        return Tracker(self.rules, TrainedReader(), self.state)


def _ids(listed: str | None) -> Route:
    return tuple(int(number) - 1 for number in re.findall(r"\d+", listed or ""))


def rules_of(task: str, texts: list[str], methods: list[Route]) -> Rules:
    """The graph of videos that follow the list, by each of its methods."""
    every = tuple(range(len(texts)))
    rivals = set().union(*methods)
    paths = tuple(tuple(step for step in every if step in own or step not in rivals) for own in methods or [()]) * 12
    library = Library(task, tuple(Step(text, optional=is_optional(text)) for text in texts), rivals=tuple(methods))
    return Rules(
        build_graph(
            PathSet(task, tuple(texts), paths, (every,)), move_shares(paths, len(every)), load_params(), library
        )
    )


def _play(rules: Rules, lines: list[str]) -> Iterator[Turn]:
    tracker = Tracker(rules, TrainedReader())
    asked = ()
    for line in lines:
        if line.startswith("?"):
            tracker._ask("done", asked := _ids(line))
            continue
        found = REMARK.fullmatch(line)
        assert found, line
        act = found["act"]
        steps = _ids(found["steps"])
        marks = f"{found['steps'] or ''},{found['about'] or ''}"
        named = tuple(int(number) - 1 for number in re.findall(r"(?<![*\d])\d+", marks))
        if act in ("yes", *ORDINALS):
            steps = asked[(ORDINALS.index(act) if act in ORDINALS else 0) :][:1]
        elif act == "all":
            steps = tuple(tracker._rules.needed(tracker.done))
        is_unknown = act == "none" and not found["about"] and found["question"] in (None, "other")
        question = found["question"] or ""
        about = _ids(found["about"])
        yield Turn(rules, tracker.to_json(), found["words"], act, steps, question, about, None if is_unknown else named)
        tracker._change(act if act in ("all", "undo", "skip", "choose") else "done", [] if act == "none" else steps)
        asked = ()


def read_turns(file: Path) -> list[Turn]:
    turns: list[Turn] = []
    for block in file.read_text(encoding="utf-8").strip().split("\n\n"):
        head, *conversations = re.split(r"(?m)^--\n", block)
        title, *lines = head.splitlines()
        texts = [line.split(" ", 1)[1] for line in lines if line[0].isdigit()]
        methods = [_ids(own) for line in lines if line.startswith("methods") for own in line.split("|")]
        rules = rules_of(title[2:], texts, methods)
        turns += [turn for conversation in conversations for turn in _play(rules, conversation.splitlines())]
    return turns


def judged(turn: Turn, heard: Heard) -> dict[str, bool]:
    ours = {(kind, step.id) for kind in set(_CHANGES.values()) for step in getattr(heard, kind)}
    ours -= {("undone", step.id) for step in heard.skipped}
    true = {(_CHANGES[turn.act], step) for step in turn.steps if turn.act in _CHANGES}
    if turn.act == "choose":  # any step of the method will do
        method = turn.rules.rivals[turn.steps[0]]
        ours = {
            (kind, turn.steps[0] if kind == "chosen" and (turn.rules.rivals[step] == method).all() else step)
            for kind, step in ours
        }
    is_of_the_step = all(turn.rules.graph.steps[step].text in heard.reply for step in turn.about[:1] if turn.named)
    is_answered = heard.question == turn.question and (is_of_the_step or turn.question == "other")
    return {
        "right": ours == true and is_answered and not heard.unsure,
        "marks_wrongly": any(kind != "chosen" for kind, _ in ours - true),
        "asks": bool(heard.unsure),
    }


def scored(turns: Sequence[Turn], react: Callable[[Turn], Heard]) -> dict[str, float]:
    rows = [judged(turn, react(turn)) for turn in turns]
    return {"remarks": len(rows), **{name: fmean(row[name] for row in rows) for name in rows[0]}}


def held_out() -> None:
    turns = read_turns(HELD_OUT_TALK)
    heard = {}
    took = []
    for turn in turns:
        began = time.perf_counter()
        heard[id(turn)] = turn.tracker().hear(turn.words)
        took.append(1000 * (time.perf_counter() - began))
    rows = {"every remark": scored(turns, lambda turn: heard[id(turn)])}
    for act in dict.fromkeys(turn.act for turn in turns):
        rows[act] = scored([turn for turn in turns if turn.act == act], lambda turn: heard[id(turn)])
    rows["control: nothing is heard"] = scored(turns, lambda _: Heard())
    show("Held-out tasks", rows)
    show("Milliseconds", {"a warm reply": {"median": median(took), "99th percentile": np.percentile(took, 99)}})


if __name__ == "__main__":
    held_out()
