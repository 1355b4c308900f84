"""The split for evaluation. It changes nothing that is published."""

from dataclasses import replace
from hashlib import sha256

from scriptgraph.graph.induced import Induction
from scriptgraph.grounding.task_videos import TaskVideos
from scriptgraph.induction import Material, gather_evidence
from scriptgraph.params import defaults
from scriptgraph.steps.findings import with_discovered
from scriptgraph.workspace.path_sets import Split

# Test paths are grounded with the defaults for these, so that runs with other values are scored on the same cases.
_FIXED_FOR_TESTS = ("topic_similarity", "presence", "min_score", "heard", "denied")


def is_held_out(video_id: str, train_share: float) -> bool:
    """Decided by the id alone, so that new videos move no old ones and a video has one side in every task."""
    return int.from_bytes(sha256(video_id.encode()).digest()[:8]) / 2**64 >= train_share


def split_paths(material: Material, induction: Induction, videos: TaskVideos) -> Split:
    """The training videos are grounded again alone, and so learn nothing from the others."""
    params = videos.listener.params
    material = replace(material, library=with_discovered(material.library, induction.discovery))
    held_out = {video.video_id for video in induction.videos if is_held_out(video.video_id, params.split.train_share)}
    training = replace(
        material,
        narrated=[row for row in material.narrated if row.video_id not in held_out],
        labelled=[video for video in material.labelled if video.video_id not in held_out],
    )
    narration = params.narration.model_copy(update={name: defaults()["narration"][name] for name in _FIXED_FOR_TESTS})
    listener = replace(videos.listener, params=params.model_copy(update={"narration": narration}))
    tested = gather_evidence(material, replace(videos, listener=listener))[0].videos
    tested = [video for video in tested if video.video_id in held_out]
    grounded = {video.video_id for video in induction.videos if video.path}
    parts = {
        "all": induction.published,
        "train": gather_evidence(training, videos)[0].videos,
        "test": tested,
        "answerable": [video for video in tested if video.video_id in grounded],
    }
    return {
        part: (induction.paths(own, labelled=True), induction.paths(own, labelled=False)) for part, own in parts.items()
    }
