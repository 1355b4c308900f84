"""`dvc repro` after one new video, against a full run. Arguments: multiples of the narrated corpus (1)."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.common import CORPUS, init_corpus, measured, show
from benchmarks.generated import write_videos
from scriptgraph.params import read_yaml


def _last_run(workspace: Path) -> dict[str, object]:
    return read_yaml(workspace / "dvc.lock")["stages"]


def compare(folder: Path, times: int) -> dict[str, dict[str, float]]:
    workspace = folder / "workspace"
    write_videos(folder / "videos", times, on_topic=True)
    init_corpus(workspace, "markov", labelled=False, videos=folder / "videos")
    full = measured("dvc", "repro", cwd=workspace)
    rows = {"a full run": full}

    retrieved = pd.read_parquet(workspace / "data/retrieved.parquet").query("dropped == ''")
    captions, sizes = json.loads((CORPUS / "howto100m/raw_caption.json").read_text()), retrieved.task.value_counts()
    for name, task in (("the largest task", sizes.index[0]), ("the median task", sizes.index[len(sizes) // 2])):
        cues = pd.DataFrame(captions[retrieved[retrieved.task == task].video_id.iloc[0]])
        cues[1:].to_csv(workspace / f"data/inbox/How to {task} [new{len(rows)}].en.csv", index=False)
        before = _last_run(workspace)
        rows[f"one more video for {name}"] = measured("dvc", "repro", cwd=workspace) | {"videos": sizes[task]}

    rerun = [stage for stage, record in _last_run(workspace).items() if record != before[stage]]
    rows[f"control: those {len(rerun)} stages, with nothing new"] = measured(
        "dvc", "repro", "--force", "--single-item", *rerun, cwd=workspace
    )
    return {name: row | {"share": row["seconds"] / full["seconds"]} for name, row in rows.items()}


if __name__ == "__main__":
    for multiple in map(int, sys.argv[1:] or (1,)):
        with TemporaryDirectory() as scratch:
            show(f"{multiple} times the corpus", compare(Path(scratch), multiple))
