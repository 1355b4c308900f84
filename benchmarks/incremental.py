"""`dvc repro` with `markov` on the real narrated corpus: a full run, and then one new video. Both are run by this code
and by the release, whose models are converted beforehand."""

import json
import os
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.common import CORPUS, DATA, RELEASED, ROOT, init_corpus, measured, released_code, run, show

_TASKS = {"a middling task": "Make Scrambled Eggs in a Microwave", "the largest task": "Make a Sushi Roll"}


def timed(code: Path, folder: Path) -> dict[str, dict[str, float]]:
    os.environ["PYTHONPATH"] = os.pathsep.join(str(code / part) for part in ("pipeline", "flows"))
    task = DATA / "said/make-caramel-apples"
    run("scriptgraph", "ground", "--steps", task / "steps.txt", task / "raw_caption.json")
    init_corpus(workspace := folder / "workspace", "markov", labelled=False)
    rows = {"a full run": measured("dvc", "repro", cwd=workspace)}
    retrieved = pd.read_parquet(workspace / "data/grounded/groundings.parquet").query("dropped == ''")
    captions = json.loads((CORPUS / "howto100m/raw_caption.json").read_text())
    for name, task in _TASKS.items():
        cues = pd.DataFrame(captions[retrieved[retrieved.task == task].video_id.iloc[0]])
        cues[1:].to_csv(workspace / f"data/inbox/How to {task} [new{len(rows)}].en.csv", index=False)
        rows[f"one more video for {name}"] = measured("dvc", "repro", cwd=workspace)
    return rows


if __name__ == "__main__":
    with TemporaryDirectory() as first, TemporaryDirectory() as second:
        before = timed(released_code(), Path(first))
        now = timed(ROOT, Path(second))
    for name, row in now.items():
        row |= {RELEASED: before[name]["seconds"], "beside it": row["seconds"] / before[name]["seconds"]}
        row |= {"of a full run": row["seconds"] / now["a full run"]["seconds"]}
    show("Seconds", now)
