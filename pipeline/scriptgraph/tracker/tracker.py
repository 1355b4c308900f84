"""One person's way through a graph."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import chain
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, StrictInt

from scriptgraph.errors import ScriptgraphError
from scriptgraph.graph.queries import NextStep, Rules, graph_scorer
from scriptgraph.graph.schema import Clip
from scriptgraph.inputs.files import parse_json, stored
from scriptgraph.reader.interface import ORDINALS, Meaning, Reader, Situation
from scriptgraph.reader.remarks import SURE_OF_THE_ACT, steps_meant
from scriptgraph.reader.step_names import find_step
from scriptgraph.storage.cache import digest
from scriptgraph.text.words import stems
from scriptgraph.tracker import replies
from scriptgraph.tracker.timing import TimeLeft, time_of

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

    def __init__(self, rules: Rules, reader: Reader, state: str | None = None) -> None:
        self._whole = rules
        self._graph = rules.graph
        self._reader = reader
        self._rules_without = lru_cache(maxsize=1)(partial(Rules, rules.graph))
        self._texts = self._graph.texts
        self._state = _State(task=self._graph.task)
        if state is not None:
            self._state = stored(_State, "tracker", parse_json(state, _WHERE), _WHERE)
            if (self._state.task, self._state.steps) != (self._graph.task, self._state.digest_of(self._texts)):
                raise ScriptgraphError(
                    f"{_WHERE} is for other steps, of {self._state.task!r}. Load the graph that it was made with."
                )

    def to_json(self) -> str:
        """What `Graph.track` takes to go on from here."""
        self._state.format = 2
        self._state.steps = self._state.digest_of(self._texts)
        return self._state.model_dump_json()

    @property
    def _rules(self) -> Rules:
        """Without what is skipped, and without the methods that were not chosen."""
        return self._rules_without((*self.skipped, *np.flatnonzero(self._whole.ruled_out(self._state.chosen))))

    @property
    def done(self) -> tuple[int, ...]:
        """The ids in the order done, repeats included."""
        return tuple(self._state.done)

    @property
    def skipped(self) -> tuple[int, ...]:
        return tuple(self._state.skipped)

    @property
    def finished(self) -> bool:
        """Whether no step that is needed lies ahead. Some may have been `missed`."""
        return not self._rules.ahead(self.done)

    def mark(self, step: int) -> Heard:
        return self._change("done", [find_step(step, self._texts)])

    def undo(self, step: int | None = None) -> Heard:
        """Take back the last step, or the last time that this one was done."""
        times = [at for at, done in enumerate(self.done) if step in (None, done)]
        if not times:
            raise ScriptgraphError("Nothing is done yet." if step is None else f"Step {step} is not done.")
        self._state.last = []
        return Heard(undone=self._named([self._state.done.pop(times[-1])]))

    def _change(self, act: Act, steps: Sequence[int], chances: np.ndarray | None = None) -> Heard:
        state = self._state
        named = self._named(steps, chances)
        missed = self.missed()
        state.asked = []
        state.skipped = [step for step in state.skipped if step not in steps]
        undone = tuple(self.undo(step).undone[0] for step in steps if step in state.done and act in ("undo", "skip"))
        state.last = [] if act in ("undo", "choose") else list(steps)
        if act == "undo":
            return Heard(undone=named)
        if act == "skip":
            state.skipped += steps
            return Heard(undone=undone, skipped=named, reply=replies.skipping(self._graph, steps))
        state.chosen = [step for step in state.chosen if not self._whole.rivals[step, steps].any()]
        if act == "choose":
            state.chosen += steps
            return Heard(chosen=named)
        state.done += steps
        if act == "all":
            passed_over = [step for step in self._rules.order if step not in state.done]
            state.skipped += passed_over
            state.last += passed_over
        return Heard(named, reply=replies.passing(self._graph, [step for step in self.missed() if step not in missed]))

    def _named(self, steps: Sequence[int], chances: np.ndarray | None = None) -> tuple[NextStep, ...]:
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
            settle = self._change if meaning.sure >= SURE_OF_THE_ACT else self._ask
            return settle(act, [asked[ORDINALS.index(meaning.act)]])
        if meaning.act == "yes" or (meaning.act == act and not meaning.is_named):  # as "I did" agrees
            return self._change(act, asked) if act == "all" or len(asked) == 1 else self._ask(act, asked[:1])
        names_one = meaning.is_named and meaning.act in ("none", "choose") and not meaning.question
        if names_one and act != "all" and asked[1:] and (named := steps_meant(meaning, asked)[0]):
            return self._change(act, named[:1])
        self._state.asked = []
        if meaning.act == "skip" and not meaning.is_named and len(asked) == 1:
            return self._change("skip", asked)
        return Heard() if meaning.act == "undo" and not meaning.is_named else None

    def _is_outdone(self, step: int, among: Sequence[int], chances: np.ndarray) -> bool:
        """One remark seldom means two steps that have the same words, or that are of rival methods."""
        surer = (other for other in among if (chances[other], -other) > (chances[step], -step))
        return any(self._whole.rivals[step, other] or self._texts[step] == self._texts[other] for other in surer)

    def _acted(self, meaning: Meaning) -> Heard:
        act: Any = meaning.act
        possible = {
            "done": self._whole.order,
            "skip": self._whole.order,
            "undo": [*self.skipped, *self.done],
            "choose": np.flatnonzero(self._whole.rivals.any(axis=0)).tolist(),
            "all": self._rules.needed(self.done),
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
            sure = (self._state.last or possible[-1:]) if act == "undo" else list(self._situation().offered[:1])
        if sure and meaning.sure >= SURE_OF_THE_ACT:
            return self._change(act, sure, chances)
        doubtful = sure if act == "all" else (sure + unsure)[: len(ORDINALS)]
        return self._ask(act, doubtful, chances) if doubtful else Heard()

    def _answer(self, question: str, meaning: Meaning, heard: Heard) -> tuple[str, Clip | None]:
        """After the remark's own change, so that "done, what's next?" gives the step after."""
        graph = self._graph
        kind = meaning.question
        following = [step.id for step in self.next_steps()]
        is_of_its_own = meaning.is_named and not (heard.done or heard.skipped)
        named = list(chain(*steps_meant(meaning, self._whole.order))) if is_of_its_own else []
        missed = replies.missed(graph, self.missed())
        if kind == "left":
            return f"{replies.left(graph, self._rules.ahead(self.done))} {missed}", None
        if kind == "long" and not named:
            return str(self.time_left()), None
        if kind == "next" or not (named or following):
            return f"{replies.coming(graph, following)} {'' if following else missed}", None
        return replies.about_a_step(kind, question, graph, (named or following)[0])

    def _understood(self, text: str) -> Meaning:
        """Only the plan's steps are read. The others get no chance."""
        planned = self._whole.step_ids
        now = self._situation()
        done = [planned.index(step) for step in now.done if step in planned]
        situation = Situation(np.take(now.expected, planned).tolist(), done, list(map(planned.index, now.offered)))
        meaning = self._reader.understand(text, self._graph.task, [self._texts[step] for step in planned], situation)
        chances = np.zeros(len(self._texts))
        chances[planned] = meaning.steps
        return replace(meaning, steps=chances)

    def hear(self, text: str) -> Heard:
        """A remark that names no step means the first of `next_steps` or, if it takes back, the last change."""
        if len(text) > MAX_REMARK:
            raise ScriptgraphError(f"A remark is at most {MAX_REMARK:,} characters. Give it in parts.")
        if not text.strip():
            return Heard()
        meaning = self._understood(text)
        heard = (self._answered(meaning) if self._state.asked else None) or self._acted(meaning)
        if not meaning.question:
            return heard
        answer, clip = self._answer(text, meaning, heard)
        return replace(heard, question=meaning.question, reply=f"{heard.reply} {answer}".strip(), clip=clip)

    def _situation(self) -> Situation:
        expected = np.exp(graph_scorer(self._rules)([self.done])[0][:-1])
        offered = sorted(self._rules.open_steps(self.done), key=lambda step: -expected[step])
        return Situation(expected.tolist(), self.done, offered)

    def next_steps(self) -> list[NextStep]:
        """The steps that nothing holds back and nothing has passed, likeliest first; none, at the end."""
        situation = self._situation()
        return [NextStep(step, self._texts[step], situation.expected[step]) for step in situation.offered]

    def missed(self) -> tuple[int, ...]:
        """The steps that a later one has passed, and that are not known to be optional."""
        return tuple(self._rules.missed(self.done))

    def warnings(self) -> tuple[str, ...]:
        """The notes that speak of a step that is next or missed, and any conflict.

        A note that speaks of no step stands at the start, and again for as long as a step is missed.
        """
        missed = self.missed()
        near = {*missed, *self._situation().offered}
        topic = stems(self._graph.task)
        of_near = stems(" ".join(self._texts[step] for step in near)) - topic
        of_any = stems(" ".join(self._texts)) - topic
        is_on_course = self.done and not missed
        notes = [
            note for note in self._graph.notes if stems(note) & of_near or not (is_on_course or stems(note) & of_any)
        ]
        notes += [note.text for note in self._graph.advice if note.step in near]
        clashes = (pair for a, b in self._graph.conflicts for pair in ((a, b), (b, a)) if pair[0] in self.done)
        return (*notes, *(f"“{self._texts[b]}” does not go with “{self._texts[a]}”" for a, b in clashes))

    def time_left(self) -> TimeLeft:
        return time_of([self._graph.steps[step] for step in self._rules.ahead(self.done)])
