"""One person's way through a graph."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import BaseModel, StrictInt

from scriptgraph.errors import ScriptgraphError
from scriptgraph.files.cache import digest
from scriptgraph.graph.querying import NextStep, Rules, graph_scorer
from scriptgraph.reader.choosing import find_step, match_remark
from scriptgraph.reader.reading import Reader
from scriptgraph.records import Route, first_occurrences
from scriptgraph.sources.opening import parse_json, stored
from scriptgraph.text.remarks import says_only_done
from scriptgraph.text.words import stems

MAX_REMARK = 5_000  # characters
_OUT_OF_TURN, _AGAIN = 0.1, 0.03  # how likely such a step is, beside one whose turn it surely is
_WHERE = "the tracker's state"


@dataclass(frozen=True, slots=True)
class Heard:
    """What a remark was taken to mean: the steps now `done`, or those between which the tracker is `unsure`."""

    done: tuple[NextStep, ...] = ()
    unsure: tuple[NextStep, ...] = ()


@dataclass(frozen=True, slots=True)
class TimeLeft:
    """For the steps that are still needed. A step's own words count before its length in videos."""

    seconds: float
    low: float
    high: float
    video_seconds: float  # the part of `seconds` that is only time in edited video
    unknown: tuple[int, ...]  # steps with no duration of either kind


class _State(BaseModel):
    format: Literal[1]
    task: str
    steps: str  # a digest of the texts of the steps done
    done: list[StrictInt]


class Tracker:
    """Follows one person through a task. Get one from `Graph.track`."""

    def __init__(self, rules: Rules, state: str | None = None) -> None:
        self._rules, self._graph, self._scorer = rules, rules.graph, graph_scorer(rules)
        self._texts = [step.text for step in self._graph.steps]
        self._done: list[int] = [] if state is None else self._restored(state)

    def _restored(self, state: str) -> list[int]:
        saved = stored(_State, "tracker", parse_json(state, _WHERE), _WHERE)
        texts = [self._texts[step] for step in saved.done if 0 <= step < len(self._texts)]
        if (saved.task, saved.steps, len(saved.done)) != (self._graph.task, digest(texts), len(texts)):
            raise ScriptgraphError(
                f"{_WHERE} is for other steps, of {saved.task!r}. Load the graph that it was made with."
            )
        return saved.done

    def to_json(self) -> str:
        """What `Graph.track` takes to go on from here."""
        steps = digest([self._texts[step] for step in self._done])
        return _State(format=1, task=self._graph.task, steps=steps, done=self._done).model_dump_json()

    @property
    def done(self) -> tuple[int, ...]:
        """The ids in the order done, repeats included."""
        return tuple(self._done)

    @property
    def _path(self) -> Route:
        return first_occurrences(self._done)

    def mark(self, step: int) -> None:
        self._done.append(find_step(step, self._texts))

    def undo(self, step: int | None = None) -> None:
        """Take back the last step, or the last time that this one was done."""
        times = [at for at, done in enumerate(self._done) if step is None or done == step]
        if not times:
            raise ScriptgraphError("Nothing is done yet." if step is None else f"Step {step} is not done.")
        del self._done[times[-1]]

    def hear(self, text: str) -> Heard:
        """Mark the steps that a remark says are done. A bare "done" is the first of `next_steps`."""
        if len(text) > MAX_REMARK:
            raise ScriptgraphError(f"A remark is at most {MAX_REMARK:,} characters. Give it in parts.")
        if says_only_done(text):
            heard = Heard(tuple(NextStep(step.id, step.text, 1.0) for step in self.next_steps()[:1]))
        else:
            expected = np.exp(self._scorer([self._path])[0][:-1]) + _OUT_OF_TURN
            expected[[step for step in self._done if step not in self._graph.repeatable]] = _AGAIN
            matched = match_remark(text, self._texts, Reader(), expected)
            done, unsure = (
                tuple(NextStep(step, self._texts[step], round(chance, 3)) for step, chance in found)
                for found in (matched.done, matched.unsure)
            )
            heard = Heard(done, unsure)
        self._done += [step.id for step in heard.done]
        return heard

    def next_steps(self) -> list[NextStep]:
        """The steps that nothing holds back and nothing has passed, likeliest first; none, at the end."""
        chances = np.exp(self._scorer([self._path])[0])
        ranked = sorted(self._rules.open_steps(self._path), key=lambda step: -chances[step])
        return [NextStep(step, self._texts[step], float(chances[step])) for step in ranked]

    def missed(self) -> tuple[int, ...]:
        """The steps that a later one has passed, and that are not known to be optional."""
        return tuple(step for step in self._rules.needed(self._path) if self._rules.passed(step, self._path))

    def warnings(self) -> tuple[str, ...]:
        """The notes that speak of what may come next, at the start those that speak of no step, and any conflict."""
        topic, following = stems(self._graph.task), " ".join(step.text for step in self.next_steps())
        ahead, anywhere = stems(following) - topic, stems(" ".join(self._texts)) - topic
        notes = [
            note for note in self._graph.notes if stems(note) & ahead or not (self._done or stems(note) & anywhere)
        ]
        clashes = (pair for a, b in self._graph.conflicts for pair in ((a, b), (b, a)) if pair[0] in self._done)
        return (*notes, *(f"“{self._texts[b]}” does not go with “{self._texts[a]}”" for a, b in clashes))

    def time_left(self) -> TimeLeft:
        totals, unknown = np.zeros(4), []
        for step in (self._graph.steps[step] for step in self._rules.needed(self._path) if step not in self.missed()):
            if step.stated_seconds:
                totals += sum(step.stated_seconds) / 2, *step.stated_seconds, 0
            elif seen := step.video_seconds:
                totals += seen.usual, seen.low, seen.high, seen.usual
            else:
                unknown.append(step.id)
        seconds, low, high, in_video = totals.round(1).tolist()
        return TimeLeft(seconds, low, high, in_video, tuple(unknown))
