"""True reports and near misses, in an audit and in the tracker, on tasks that the reader has not met.

The argument `contrasts` takes the held-out contrasts, on which the thresholds are chosen, in place of the test.
"""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from more_itertools import map_reduce

from benchmarks.common import json_lines, show
from benchmarks.narrated import cached_listener
from scriptgraph.grounding.trainees import SURE_CHANCE, hear_trainees
from scriptgraph.reader.interface import Situation
from scriptgraph.reader.remarks import SURE_OF_THE_ACT, steps_meant
from scriptgraph.records import Cue, Library, Step, Video
from training.lessons import Contrast, Lesson, contrast_lessons

_SECONDS_A_LINE = 5


@dataclass(frozen=True, slots=True)
class Outcome:
    contrast: Contrast
    audit: bool  # the step passes as done
    denied: bool
    tracker: bool


def test_lessons() -> Iterator[Lesson]:
    for task in json_lines("near_misses.jsonl"):
        lesson = Lesson("test", task["task"], [[step["text"]] for step in task["steps"]])
        for number, step in enumerate(task["steps"]):
            lesson.contrasts += [Contrast("done", number, words) for words in step["true"]]
            lesson.contrasts += [Contrast(kind, number, words) for kind, words in step["near"]]
        yield lesson


def _recording(lesson: Lesson, contrast: Contrast) -> Video:
    """The whole task, with the first true report of each other step, and this line in its own step's place."""
    lines = {one.step: one.words for one in reversed(lesson.contrasts) if one.kind == "done"}
    lines[contrast.step] = contrast.words
    cues = (Cue(_SECONDS_A_LINE * step, _SECONDS_A_LINE * step + 4, lines[step]) for step in sorted(lines))
    return Video(f"{contrast.step} {contrast.words}", tuple(cues))


def outcomes(lesson: Lesson) -> Iterator[Outcome]:
    """In the tracker, each remark comes when its step is the next, so one that names no step would complete it."""
    listener = cached_listener()
    library = Library(lesson.task, tuple(Step(own[0]) for own in lesson.steps))
    contrasts = [one for one in lesson.contrasts if one.kind != "told"]
    for contrast, heard in zip(
        contrasts, hear_trainees([_recording(lesson, one) for one in contrasts], library, listener)
    ):
        step = contrast.step
        situation = Situation([float(other == step) for other in range(len(library.steps))], range(step), [step])
        meaning = listener.reader.understand(contrast.words, library.task, library.texts, situation)
        is_done = meaning.act == "done" and meaning.sure >= SURE_OF_THE_ACT
        yield Outcome(
            contrast,
            audit=step in heard.path,
            denied=any(one.step == step and one.chance >= SURE_CHANCE for one in heard.denials),
            tracker=is_done and (not meaning.is_named or step in steps_meant(meaning)[0]),
        )


def _shares(found: Sequence[Outcome]) -> dict[str, float]:
    shares = {name: fmean(getattr(one, name) for one in found) for name in ("audit", "tracker", "denied")}
    return {"lines": len(found)} | shares


if __name__ == "__main__":
    lessons = contrast_lessons(held_out=True) if "contrasts" in sys.argv else test_lessons()
    found = [outcome for lesson in lessons for outcome in outcomes(lesson)]
    groups = map_reduce(found, lambda one: "true reports" if one.contrast.kind == "done" else "near misses")
    groups |= map_reduce((one for one in found if one.contrast.kind != "done"), lambda one: one.contrast.kind)
    show("Taken as done, and denied in the audit", {name: _shares(own) for name, own in groups.items()})
