"""Whether answers on half of a task's videos help to hear the other half. The model-labelled spans play the user.

The user answers the review page's first question, thirty times. The control gives the same answers in a random order.
The reader has learned from these tasks, so the figures without answers flatter it.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from random import Random
from statistics import fmean
from tempfile import TemporaryDirectory

from benchmarks.common import score, show
from benchmarks.narrated import Case, by_hash, read, said_cases, said_labels
from scriptgraph.corrections.answers import taught
from scriptgraph.corrections.edits import Answer
from scriptgraph.grounding.given_videos import as_record
from scriptgraph.grounding.narration import ground_task
from scriptgraph.params import load_params
from scriptgraph.procedure.questions import questions
from scriptgraph.records import Grounding, Library
from scriptgraph.storage.disk import write_json

_ANSWERS = 30
_TOLERANCE = 5


def after(answers: Sequence[Answer], videos: Sequence[Grounding], library: Library) -> list[Grounding]:
    return taught(videos, answers, load_params().narration.heard, lambda _: None)[0]


def play(case: Case, videos: Sequence[Grounding], library: Library, asked: set[str]) -> list[Answer]:
    answers: list[Answer] = []
    for _ in range(_ANSWERS):
        question = next(one for one in questions(after(answers, videos, library), case.steps) if one.video_id in asked)
        quote = question.quote
        spans = ((start, end) for step, start, end in case.truth[question.video_id] if step == quote.step)
        right = any(start - _TOLERANCE <= (quote.start + quote.end) / 2 <= end + _TOLERANCE for start, end in spans)
        answers.append(Answer(question.video_id, quote.step, quote.start, right))
    return answers


def heard_f1(task: str, videos: Sequence[Grounding], without: set[str]) -> float:
    labels = said_labels(task)
    labels["videos"] = {name: video for name, video in labels["videos"].items() if name not in without}
    with TemporaryDirectory() as folder:
        write_json(truth := Path(folder, "truth.json"), labels)
        return score("said", truth, (as_record(video) for video in videos if video.video_id not in without))["f1"]


def measure(case: Case) -> dict[str, float]:
    steps, readings = read(replace(case, reader=None))
    videos = ground_task(steps, readings, load_params().narration).videos
    rows = []
    for half, seed in product((0, 1), (0, 1)):
        ids = [video.video_id for video in sorted(case.videos, key=by_hash)]
        asked = set(Random(seed).sample(ids, len(ids))[half::2])
        answers = play(case, videos, steps.library, asked)
        verdicts = Random(0).sample([answer.right for answer in answers], len(answers))
        shuffled = [replace(answer, right=right) for answer, right in zip(answers, verdicts)]
        given = {"no answers": [], "answers": answers, "shuffled answers": shuffled}
        rows.append(
            {name: heard_f1(case.task, after(own, videos, steps.library), asked) for name, own in given.items()}
        )
    return {name: fmean(row[name] for row in rows) for name in rows[0]}


if __name__ == "__main__":
    rows = {case.task: measure(case) for case in said_cases()}
    rows["mean"] = {name: fmean(row[name] for row in rows.values()) for name in next(iter(rows.values()))}
    show("Heard F1 on the other videos", rows)
