"""`dvc repro` after one new video, against a full run. Arguments: multiples of the narrated corpus (1)."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.common import CORPUS, init_corpus, measured, show
from benchmarks.generated import write_videos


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
        again = measured("dvc", "repro", cwd=workspace)
        rows[f"one more video for {name}"] = again | {
            "share": again["seconds"] / full["seconds"],
            "videos": sizes[task],
        }
    return rows


if __name__ == "__main__":
    for multiple in map(int, sys.argv[1:] or (1,)):
        with TemporaryDirectory() as scratch:
            show(f"{multiple} times the corpus", compare(Path(scratch), multiple))
