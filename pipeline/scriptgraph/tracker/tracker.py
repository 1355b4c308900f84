"""One person's way through a graph."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from more_itertools import first
from pydantic import BaseModel, StrictInt

from scriptgraph.errors import ScriptgraphError
from scriptgraph.graph.queries import NextStep, Rules, graph_scorer
from scriptgraph.graph.schema import Clip
from scriptgraph.inputs.files import parse_json, stored
from scriptgraph.reader.remarks import (
    ORDINALS,
    SURE_OF_THE_ACT,
    Meaning,
    Situation,
    steps_meant,
    understand,
)
from scriptgraph.reader.step_names import find_step
from scriptgraph.records import Route, first_occurrences
from scriptgraph.storage.cache import digest
from scriptgraph.text.words import stems
from scriptgraph.tracker import replies

MAX_REMARK = 5_000  # characters
_WHERE = "the tracker's state"
Act = Literal["done", "all", "undo", "skip", "choose"]


@dataclass(frozen=True, slots=True)
class Heard:
    """What a remark has changed, or the steps that the tracker is `unsure` of and asks about."""

    done: tuple[NextStep, ...] = ()
    unsure: tuple[NextStep, ...] = ()
    undone: tuple[NextStep, ...] = ()
    skipped: tuple[NextStep, ...] = ()
    chosen: tuple[NextStep, ...] = ()  # a step of the method that is now followed
    question: str = ""  # next, left, long, skippable, show or other
    reply: str = ""  # the answer, a warning, or the tracker's own question
    clip: Clip | None = None


@dataclass(frozen=True, slots=True)
class TimeLeft:
    """For the steps that are still needed. A step's own words, or its narrators', count before its length in videos."""

    seconds: float
    low: float
    high: float
    video_seconds: float  # the part of `seconds` that is only time in edited video
    unknown: tuple[int, ...]  # steps with no duration of either kind


class _State(BaseModel):
    format: Literal[1, 2] = 2
    task: str
    steps: str = ""  # a digest of the texts of the steps below
    done: list[StrictInt] = []
    skipped: list[StrictInt] = []
    chosen: list[StrictInt] = []
    asked: list[StrictInt] = []  # the steps of the tracker's open question
    last: list[StrictInt] = []  # the steps that the last remark marked or skipped
    asked_about: Act = "done"

    def digest_of(self, texts: Sequence[str]) -> str:
        named = (*self.done, *self.skipped, *self.chosen, *self.asked, *self.last)
        return digest([texts[step] if 0 <= step < len(texts) else None for step in named])


class Tracker:
    """Follows one person through a task. Get one from `Graph.track`."""

    def __init__(self, rules: Rules, state: str | None = None) -> None:
        self._whole = rules
        self._graph = rules.graph
        self._texts = [step.text for step in self._graph.steps]
        self._state = _State(task=self._graph.task) if state is None else self._restored(state)

    def _restored(self, state: str) -> _State:
        saved = stored(_State, "tracker", parse_json(state, _WHERE), _WHERE)
        if (saved.task, saved.steps) != (self._graph.task, saved.digest_of(self._texts)):
            raise ScriptgraphError(
                f"{_WHERE} is for other steps, of {saved.task!r}. Load the graph that it was made with."
            )
        return saved

    def to_json(self) -> str:
        """What `Graph.track` takes to go on from here."""
        return self._state.model_copy(
            update={"format": 2, "steps": self._state.digest_of(self._texts)}
        ).model_dump_json()

    @property
    def _done(self) -> list[int]:
        return self._state.done

    @property
    def _rules(self) -> Rules:
        """Without what is skipped, and without the methods that were not chosen."""
        left_out = {*self._state.skipped, *np.flatnonzero(self._whole.rivals[self._state.chosen].any(axis=0)).tolist()}
        return Rules(self._graph, left_out) if left_out else self._whole

    @property
    def skipped(self) -> tuple[int, ...]:
        return tuple(self._state.skipped)

    @property
    def finished(self) -> bool:
        """Whether no step that is needed lies ahead. Some may have been `missed`."""
        return not self._ahead()

    def _ahead(self) -> list[int]:
        missed = self.missed()
        return [step for step in self._rules.needed(self._path) if step not in missed]

    @property
    def done(self) -> tuple[int, ...]:
        """The ids in the order done, repeats included."""
        return tuple(self._done)

    @property
    def _path(self) -> Route:
        return first_occurrences(self._done)

    def mark(self, step: int) -> None:
        self._change("done", [find_step(step, self._texts)])

    def undo(self, step: int | None = None) -> None:
        """Take back the last step, or the last time that this one was done."""
        times = [at for at, done in enumerate(self._done) if step is None or done == step]
        if not times:
            raise ScriptgraphError("Nothing is done yet." if step is None else f"Step {step} is not done.")
        del self._done[times[-1]]
        self._state.last = []

    def _change(self, act: Act, steps: Sequence[int], chances: np.ndarray | None = None) -> Heard:
        state = self._state
        rivals = self._whole.rivals[list(steps)].sum(axis=0)
        named = self._named(steps, chances)
        state.asked = []
        state.skipped = [step for step in state.skipped if step not in steps]
        if act in ("undo", "skip"):
            undone = tuple(step for step in named if act == "undo" or step.id in state.done)
            for step in set(steps) & set(state.done):
                self.undo(step)
            state.last = [] if act == "undo" else list(steps)
            if act == "undo":
                return Heard(undone=undone)
            state.skipped += steps
            return Heard(undone=undone, skipped=named, reply=replies.skipping(self._graph, steps))
        state.chosen = [step for step in state.chosen if not rivals[step]]
        if act == "choose":
            state.chosen += steps
            return Heard(chosen=named)
        state.done += steps
        passed_over = [step for step in self._rules.order if step not in state.done] if act == "all" else []
        state.skipped += passed_over
        state.last = [*steps, *passed_over]
        return Heard(named)

    def _named(self, steps: Sequence[int], chances: np.ndarray | None) -> tuple[NextStep, ...]:
        return tuple(
            NextStep(one, self._texts[one], 1.0 if chances is None else round(float(chances[one]), 3)) for one in steps
        )

    def _ask(self, act: Act, steps: Sequence[int], chances: np.ndarray | None = None) -> Heard:
        self._state.asked = list(steps)
        self._state.asked_about = act
        return Heard(unsure=self._named(steps, chances), reply=replies.asking(self._graph, act, steps))

    def _answered(self, meaning: Meaning) -> Heard | None:
        """A short answer to the tracker's question, or the name of one of its steps."""
        asked = self._state.asked
        act = self._state.asked_about
        if meaning.act in ORDINALS[: len(asked)] and act != "all":
            return self._change(act, [asked[ORDINALS.index(meaning.act)]])
        agrees = meaning.act in ("yes", *ORDINALS) or (meaning.act == act and not meaning.is_named)  # as "I did" does
        if agrees:
            return self._change(act, asked) if act == "all" or len(asked) == 1 else self._ask(act, asked[:1])
        names_one = meaning.is_named and meaning.act in ("none", "choose") and not meaning.question and len(asked) > 1
        if names_one and act != "all" and len(named := steps_meant(meaning, asked)[0]) == 1:
            return self._change(act, named)
        if meaning.act == "skip" and not meaning.is_named and len(asked) == 1 and act != "all":
            return self._change("skip", asked)
        self._state.asked = []
        return Heard() if meaning.act == "no" or (meaning.act == "undo" and not meaning.is_named) else None

    def _is_outdone(self, step: int, among: Sequence[int], chances: np.ndarray) -> bool:
        """One remark seldom means two steps that have the same words, or that are of rival methods."""
        surer = (other for other in among if (chances[other], -other) > (chances[step], -step))
        return any(self._whole.rivals[step, other] or self._texts[step] == self._texts[other] for other in surer)

    def _acted(self, meaning: Meaning, offered: list[int]) -> Heard:
        act: Any = meaning.act
        possible = {
            "done": self._whole.order,
            "skip": self._whole.order,
            "undo": [*self._state.skipped, *self._done],
            "choose": [step for step in self._whole.order if self._whole.rivals[step].any()],
            "all": self._rules.needed(self._path),
        }.get(act)
        if not possible:
            return Heard()
        unsure = list[int]()
        chances = meaning.steps if meaning.is_named and act != "all" else None
        if act == "all":
            sure = possible
        elif meaning.is_named or act == "choose":
            sure, unsure = steps_meant(meaning, possible)
            sure = [step for step in sure if not self._is_outdone(step, sure, meaning.steps)]
        else:
            sure = (self._state.last or possible[-1:]) if act == "undo" else offered[:1]
        if sure and meaning.sure >= SURE_OF_THE_ACT:
            return self._change(act, sure, chances)
        doubtful = sure if act == "all" else (sure + unsure)[: len(ORDINALS)]
        return self._ask(act, doubtful, chances) if doubtful else Heard()

    def _with_answer(self, heard: Heard, meaning: Meaning) -> Heard:
        """After the remark's own change, so that "done, what's next?" gives the step after."""
        following = [step.id for step in self.next_steps()]
        graph = self._graph
        question = meaning.question
        is_of_its_own = meaning.is_named and not (heard.done or heard.skipped)
        named = (
            first((*steps_meant(meaning, self._whole.order)[0], *steps_meant(meaning)[1]), None)
            if is_of_its_own
            else None
        )
        step = first(following, None) if named is None else named
        clip = None
        if question == "left":
            answer = replies.left(graph, self._ahead())
        elif question == "long" and named is None:
            left = self.time_left()
            answer = replies.time_left(left.seconds, left.video_seconds, len(left.unknown))
        elif question == "next" or step is None:
            answer = replies.coming(graph, following)
        else:
            answer, clip = replies.about_a_step(question, graph, step)
        if question == "left" or not following:
            answer += replies.missed(graph, self.missed())
        return replace(heard, question=question, reply=f"{heard.reply} {answer}".strip(), clip=clip)

    def _situation(self) -> Situation:
        expected = np.exp(graph_scorer(self._rules)([self._path])[0][:-1])
        return Situation(expected.tolist(), self._done, [step.id for step in self.next_steps()])

    def _react(self, meaning: Meaning, situation: Situation) -> Heard:
        heard = (self._answered(meaning) if self._state.asked else None) or self._acted(
            meaning, list(situation.offered)
        )
        return self._with_answer(heard, meaning) if meaning.question else heard

    def hear(self, text: str) -> Heard:
        """A remark that names no step means the first of `next_steps` or, if it takes back, the last change."""
        if len(text) > MAX_REMARK:
            raise ScriptgraphError(f"A remark is at most {MAX_REMARK:,} characters. Give it in parts.")
        if not text.strip():
            return Heard()
        situation = self._situation()
        return self._react(understand(text, self._texts, situation), situation)

    def next_steps(self) -> list[NextStep]:
        """The steps that nothing holds back and nothing has passed, likeliest first; none, at the end."""
        rules = self._rules
        chances = np.exp(graph_scorer(rules)([self._path])[0])
        ranked = sorted(rules.open_steps(self._path), key=lambda step: -chances[step])
        return [NextStep(step, self._texts[step], float(chances[step])) for step in ranked]

    def missed(self) -> tuple[int, ...]:
        """The steps that a later one has passed, and that are not known to be optional."""
        rules = self._rules
        return tuple(step for step in rules.needed(self._path) if rules.passed(step, self._path))

    def warnings(self) -> tuple[str, ...]:
        """The notes that speak of what may come next, at the start those that speak of no step, and any conflict."""
        topic = stems(self._graph.task)
        following = " ".join(step.text for step in self.next_steps())
        ahead = stems(following) - topic
        anywhere = stems(" ".join(self._texts)) - topic
        notes = [
            note for note in self._graph.notes if stems(note) & ahead or not (self._done or stems(note) & anywhere)
        ]
        clashes = (pair for a, b in self._graph.conflicts for pair in ((a, b), (b, a)) if pair[0] in self._done)
        return (*notes, *(f"“{self._texts[b]}” does not go with “{self._texts[a]}”" for a, b in clashes))

    def time_left(self) -> TimeLeft:
        totals = np.zeros(4)
        unknown = []
        for step in (self._graph.steps[step] for step in self._ahead()):
            if stated := replies.stated(step):
                totals += sum(stated) / 2, *stated, 0
            elif seen := step.video_seconds:
                totals += seen.usual, seen.low, seen.high, seen.usual
            else:
                unknown.append(step.id)
        seconds, low, high, in_video = totals.round(1).tolist()
        return TimeLeft(seconds, low, high, in_video, tuple(unknown))
