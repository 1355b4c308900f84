"""Joins labelled and narrated videos, applies the user's corrections, and writes the paths that models learn from."""

from collections.abc import Callable

from scriptgraph.corrections.overrides import read_overrides
from scriptgraph.evaluation.accuracy import narration_scores
from scriptgraph.params import Params
from scriptgraph.paths import path_set
from scriptgraph.progress import log
from scriptgraph.records import Grounding, Retrieved
from scriptgraph.storage.cache import digest
from scriptgraph.storage.disk import replacing, write_json
from scriptgraph.workspace import layout
from scriptgraph.workspace.correcting import Corrector, uncorrected_tasks
from scriptgraph.workspace.evidence import write_groundings
from scriptgraph.workspace.grounded import GroundedTask, write_path_sets
from scriptgraph.workspace.tables import Review, read_table, write_table

_PARTS: dict[str, Callable[[GroundedTask], list[Grounding]]] = {
    "train.labelled": lambda task: [video for video in task.videos if video.labelled and not video.held_out],
    "train.narrated": lambda task: [video for video in task.videos if not video.labelled and not video.held_out],
    "test": lambda task: [video for video in task.videos if video.held_out],
    "all.labelled": lambda task: [video for video in task.published if video.labelled],
    "all.narrated": lambda task: [video for video in task.published if not video.labelled],
}


def run(params: Params) -> None:
    overrides = read_overrides(layout.OVERRIDES)
    tasks = []
    with_both = []
    with Corrector(params) as correct:
        for task, twice in uncorrected_tasks():
            tasks.append(corrected := correct(task, overrides.of(task.library.task)))
            with_both += twice
            for remark in corrected.review.remarks:
                log.warning("%s: %s", task.library.task, remark)

    captions = {row.video_id: row.digest for row in read_table(layout.RETRIEVED, Retrieved)}
    grounded = [video for task in tasks for video in task.videos if video.path]
    with replacing(layout.GROUNDED) as folder:
        write_groundings(folder, [video for task in tasks for video in task.videos])
        write_table(folder / "reviews.parquet", Review, (task.review for task in tasks))
        write_json(folder / "narration_scores.json", narration_scores(with_both))
        contents = {
            f"{video.task}/{video.video_id}": digest(video.path) if video.labelled else captions[video.video_id]
            for video in grounded
        }
        write_json(folder / "videos.json", {"format": 1, "videos": contents})
    with replacing(layout.PATHS) as folder:
        for name, chosen in _PARTS.items():
            write_path_sets(folder / f"{name}.jsonl", (path_set(task.library, chosen(task)) for task in tasks))
    correct.ids.write()
    log.info("%d paths over %d tasks", len(grounded), len({video.task for video in grounded}))
