"""What people typed while cooking, against the steps that they had done.

Each recipe is read by a reader that was trained without it, so this follows `python -m training`.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.common import json_lines, score, seconds, show
from scriptgraph.files.disk import to_json, write_text
from scriptgraph.reader.choosing import match_remark
from scriptgraph.reader.reading import Reader
from training.lessons import fold_of_recipe, reader_without

Turns = Sequence[dict[str, Any]]


@cache
def reader_for(recipe: str) -> Reader:
    return Reader(weights=reader_without(fold_of_recipe(recipe)))


def left_out_turns() -> Turns:
    return [turn for turn in json_lines("progress_reports.jsonl") if fold_of_recipe(turn["task"]) is not None]


def scored(turns: Turns, remarks: Sequence[str]) -> dict[str, float]:
    answers, took = [], []
    for turn, remark in zip(turns, remarks):
        question = remark, turn["steps"], reader_for(turn["task"])
        answers.append({"done": [step for step, _ in match_remark(*question).done]})
        took.append(seconds(match_remark, *question))
    with TemporaryDirectory() as folder:
        write_text(truth := Path(folder, "truth.jsonl"), "".join(to_json(turn) + "\n" for turn in turns))
        return score("reports", truth, answers) | {
            "median_ms": 1000 * float(np.median(took)),
            "slowest_ms": 1000 * max(took),
        }


if __name__ == "__main__":
    turns = left_out_turns()
    said = [turn["said"] for turn in turns]
    shuffled = Random(0).sample(said, len(said))
    show("Reports", {"recipes left out": scored(turns, said), "remarks shuffled": scored(turns, shuffled)})
