"""What people typed while cooking, against the steps that they had done. `fit` writes the matcher's weights.

Weights and settings come from one half of the recipes, and the other half is the one to report.
"""

import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any
from zlib import crc32

import numpy as np

from benchmarks.common import score, seconds, show
from benchmarks.narrated import json_lines
from benchmarks.regression import choice
from scriptgraph.alignment.weights import Head
from scriptgraph.core.files import to_json, write_json, write_text
from scriptgraph.core.remarks import is_idle, reports
from scriptgraph.tracking.matching import WEIGHTS, Matcher

Turns = Sequence[dict[str, Any]]
_matcher = cache(Matcher)


def half(number: int) -> Turns:
    return [turn for turn in json_lines("progress_reports.jsonl") if crc32(turn["task"].encode()) % 2 == number]


def fit(turns: Turns) -> Head:
    """A narrator's side notes stand in for chatter, which finishes no step."""
    asides = [
        cue[2] for video in json_lines("sentence_kinds.jsonl") for cue in video["cues"] if cue[3] == ["side note"]
    ]
    random, rows, true = Random(0), [], []
    for turn in turns:
        chatter = [(random.choice(asides), -1), (turn["said"], -1)]
        for remark, step in chatter if turn["done"] is None else [(turn["said"], turn["done"])]:
            if told := [report for report in reports(remark) if not is_idle(report)]:
                features = _matcher(tuple(turn["steps"])).features(". ".join(told))
                rows.append(np.stack(list(features.values()), axis=-1))
                true.append(np.eye(len(rows[-1]), dtype=bool)[step])
    weights = choice(np.concatenate(rows), np.concatenate(true), np.array(list(map(len, true))), 1.0)
    return dict(zip(features, weights.round(3).tolist()))


def scored(turns: Turns, remarks: Sequence[str]) -> dict[str, float]:
    answers, took = [], []
    for turn, remark in zip(turns, remarks):
        matcher = _matcher(tuple(turn["steps"]))
        answers.append({"done": [step for step, _ in matcher.match(remark).done]})
        took.append(seconds(matcher.match, remark))
    with TemporaryDirectory() as folder:
        write_text(truth := Path(folder, "truth.jsonl"), "".join(to_json(turn) + "\n" for turn in turns))
        return score("reports", truth, answers) | {
            "median_ms": 1000 * float(np.median(took)),
            "slowest_ms": 1000 * max(took),
        }


if __name__ == "__main__":
    if sys.argv[1:] == ["fit"]:
        write_json(WEIGHTS, fit(half(0)))
        sys.exit()
    said = [[turn["said"] for turn in half(number)] for number in (0, 1)]
    rows = {"the half that was fitted": scored(half(0), said[0]), "the other half": scored(half(1), said[1])}
    show("Reports", rows | {"remarks shuffled": scored(half(1), Random(0).sample(said[1], len(said[1])))})
