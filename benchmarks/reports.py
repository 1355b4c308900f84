"""What people typed while cooking, against the steps that they had done, on recipes that the reader has not met."""

from collections.abc import Sequence
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.common import json_lines, score, show
from benchmarks.narrated import cached_listener
from scriptgraph.reader.interface import Situation
from scriptgraph.reader.remarks import steps_done
from scriptgraph.storage.disk import to_json, write_text
from training.lessons import is_held_out_recipe


def scored(turns: Sequence[dict[str, Any]], remarks: Sequence[str]) -> dict[str, float]:
    reader = cached_listener().reader
    meanings = (reader.understand(remark, "", turn["steps"], Situation()) for turn, remark in zip(turns, remarks))
    with TemporaryDirectory() as folder:
        truth = Path(folder, "truth.jsonl")
        write_text(truth, "".join(to_json(turn) + "\n" for turn in turns))
        return score("reports", truth, [{"done": steps_done(meaning)[0]} for meaning in meanings])


if __name__ == "__main__":
    turns = [turn for turn in json_lines("progress_reports.jsonl") if is_held_out_recipe(turn["task"])]
    said = [turn["said"] for turn in turns]
    shuffled = Random(0).sample(said, len(said))
    show("Reports", {"as they are": scored(turns, said), "remarks shuffled": scored(turns, shuffled)})
