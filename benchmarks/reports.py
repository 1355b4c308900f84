"""What people typed while cooking, against the steps that they had done.

Each recipe is read by a reader that was trained without it, so this follows `python -m training`. With the argument
`shipped`, the shipped reader reads them, which has learned from them. The remarks' heads never have.
"""

import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.common import json_lines, score, seconds, show
from scriptgraph.reader.remarks import Situation, steps_done, understand
from scriptgraph.reader.trained import TrainedReader
from scriptgraph.storage.disk import to_json, write_text
from training.lessons import fold_of_recipe, reader_without

Turns = Sequence[dict[str, Any]]


@cache
def reader_for(recipe: str) -> TrainedReader:
    return TrainedReader() if "shipped" in sys.argv else TrainedReader(weights=reader_without(fold_of_recipe(recipe)))


def left_out_turns() -> Turns:
    return [turn for turn in json_lines("progress_reports.jsonl") if fold_of_recipe(turn["task"]) is not None]


def match_remark(remark: str, steps: Sequence[str], reader: TrainedReader) -> list[int]:
    return steps_done(understand(remark, steps, Situation(), reader))[0]


def scored(turns: Turns, remarks: Sequence[str]) -> dict[str, float]:
    answers = []
    took = []
    for turn, remark in zip(turns, remarks):
        question = remark, turn["steps"], reader_for(turn["task"])
        answers.append({"done": match_remark(*question)})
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
    show("Reports", {"as they are": scored(turns, said), "remarks shuffled": scored(turns, shuffled)})
