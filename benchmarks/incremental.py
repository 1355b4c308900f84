"""`dvc repro` after one new video, against a full run. Arguments: multiples of the narrated corpus (1 and 10)."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.common import CORPUS, init_corpus, measured, show
from benchmarks.generated import write_videos


def compare(folder: Path, times: int) -> dict[str, float]:
    workspace = folder / "workspace"
    write_videos(folder / "videos", times, on_topic=True)
    init_corpus(workspace, "markov", labelled=False, videos=folder / "videos")
    full = measured("dvc", "repro", cwd=workspace)

    # The worst case: a video for the task that has most.
    retrieved = pd.read_parquet(workspace / "data/retrieved.parquet").query("dropped == ''")
    video = retrieved[retrieved.task == retrieved.task.mode()[0]].iloc[0]
    cues = pd.DataFrame(json.loads((CORPUS / "howto100m/raw_caption.json").read_text())[video.video_id])
    cues[1:].to_csv(workspace / f"data/inbox/How to {video.task} [new].en.csv", index=False)
    again = measured("dvc", "repro", cwd=workspace)["seconds"]
    return {
        "full": full["seconds"],
        "one_new_video": again,
        "share": again / full["seconds"],
        "peak_gb": full["peak_gb"],
    }


if __name__ == "__main__":
    for multiple in map(int, sys.argv[1:] or (1, 10)):
        with TemporaryDirectory() as scratch:
            show("Seconds", {f"{multiple} times": compare(Path(scratch), multiple)})
