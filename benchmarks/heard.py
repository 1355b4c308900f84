"""Heard mentions against human step times. It needs only what `benchmarks.data` builds, and no outside scorer."""

import json
from pathlib import Path

from benchmarks.common import DATA, show
from scriptgraph.evaluation.accuracy import narration_scores
from scriptgraph.grounding.given_videos import open_videos
from scriptgraph.grounding.narration import align_videos
from scriptgraph.inputs.pathsets import read_procedure
from scriptgraph.params import load_params
from scriptgraph.records import Grounding, Mention
from scriptgraph.steps.library import library_of_steps


def scored(folder: Path) -> dict[str, dict[str, float]]:
    params = load_params()
    truth = json.loads((folder / "truth.json").read_text())
    library = library_of_steps("", read_procedure(folder / "steps.txt").steps, params.library)
    with open_videos([folder / "raw_caption.json"], params) as (videos, listener):
        found = list(align_videos(videos, library, listener).videos)
    labels = [
        Grounding("", video.video_id, tuple(Mention(*segment, 1, "") for segment in truth[video.video_id]))
        for video in found
    ]
    rows = {}
    for name, claims in (("heard", found), ("another video's mentions", found[1:] + found[:1])):
        scores = narration_scores(zip(claims, labels))
        rows[f"{folder.name}, {name}"] = {key: scores[key] for key in ("precision", "recall", "step_f1")}
    return rows


if __name__ == "__main__":
    show("Heard", {name: row for task in sorted((DATA / "narration").iterdir()) for name, row in scored(task).items()})
