"""The synthetic conversations, played to a tracker. `data/conversations/README.md` has their format."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from scriptgraph.graph.assembly import build_graph
from scriptgraph.graph.queries import Rules
from scriptgraph.params import load_params
from scriptgraph.paths import move_shares
from scriptgraph.reader.remarks import ORDINALS
from scriptgraph.records import Library, PathSet, Route, Step
from scriptgraph.text.instructions import is_optional
from scriptgraph.tracker.tracker import Tracker

FOLDER = Path(__file__).with_name("data") / "conversations"
HELD_OUT = FOLDER / "held-out.talk"
_REMARK = re.compile(
    r"(?P<act>\w+)(?: (?P<steps>[*\d,]+))?(?: (?P<question>[a-z]+)(?: (?P<about>[*\d,]+))?)?: (?P<words>.*)"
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
        return Tracker(self.rules, self.state)


def _ids(listed: str | None) -> Route:
    return tuple(int(number) - 1 for number in re.findall(r"\d+", listed or ""))


def _rules(task: str, texts: list[str], methods: list[Route]) -> Rules:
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
    tracker = Tracker(rules)
    asked = ()
    for line in lines:
        if line.startswith("?"):
            tracker._ask("done", asked := _ids(line))
            continue
        found = _REMARK.fullmatch(line)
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


@cache
def read_turns(file: Path) -> list[Turn]:
    turns: list[Turn] = []
    for block in file.read_text(encoding="utf-8").strip().split("\n\n"):
        head, *conversations = re.split(r"(?m)^--\n", block)
        title, *lines = head.splitlines()
        texts = [line.split(" ", 1)[1] for line in lines if line[0].isdigit()]
        methods = [_ids(own) for line in lines if line.startswith("methods") for own in line.split("|")]
        rules = _rules(title[2:], texts, methods)
        turns += [turn for conversation in conversations for turn in _play(rules, conversation.splitlines())]
    return turns


def training_files() -> list[Path]:
    return sorted(set(FOLDER.glob("*.talk")) - {HELD_OUT})
