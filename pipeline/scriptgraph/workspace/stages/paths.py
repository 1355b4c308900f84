"""Joins labelled and narrated videos, applies the user's corrections, and writes the paths that models learn from."""

from collections.abc import Callable
from dataclasses import replace

from scriptgraph.evaluation.accuracy import narration_scores
from scriptgraph.files.cache import digest
from scriptgraph.files.disk import replacing, write_json
from scriptgraph.params import Params
from scriptgraph.paths import path_set
from scriptgraph.procedure.corrections import resolve
from scriptgraph.procedure.pruning import dropped_steps
from scriptgraph.progress import log
from scriptgraph.records import Grounding, Library, Retrieved
from scriptgraph.sources.overrides import Override, read_overrides
from scriptgraph.workspace import layout
from scriptgraph.workspace.evidence import write_groundings
from scriptgraph.workspace.grounded import GroundedTask, held_out_videos, read_libraries, write_path_sets
from scriptgraph.workspace.tables import Review, by_task, read_table, write_table

_PARTS: dict[str, Callable[[GroundedTask], list[Grounding]]] = {
    "train.labelled": lambda task: [video for video in task.videos if video.labelled and not video.held_out],
    "train.narrated": lambda task: [video for video in task.videos if not video.labelled and not video.held_out],
    "test": lambda task: [video for video in task.videos if video.held_out],
    "all.labelled": lambda task: [video for video in task.published if video.labelled],
    "all.narrated": lambda task: [video for video in task.published if not video.labelled],
}


def _corrected(library: Library, videos: list[Grounding], override: Override, params: Params) -> GroundedTask:
    corrections = resolve(override, library, videos)
    for remark in corrections.unmatched:
        log.warning("%s: %s", library.task, remark)

    def without_rejected(video: Grounding) -> Grounding:
        return video.keeping(lambda mention: (video.video_id, mention.step) not in corrections.rejected)

    videos = list(map(without_rejected, videos))
    dropped = dropped_steps(library, videos, params.narration, corrections.named)
    return GroundedTask(library, videos, Review(library.task, dropped, tuple(corrections.unmatched)))


def run(params: Params) -> None:
    labelled = by_task(read_table(layout.LABELLED_GROUNDING / "groundings.parquet", Grounding))
    narrated = by_task(read_table(layout.NARRATED_GROUNDING / "groundings.parquet", Grounding))
    overrides, held_out = read_overrides(layout.OVERRIDES), held_out_videos()
    tasks, with_both = [], []
    for library in (entry.library for entry in read_libraries()):
        videos = {video.video_id: video for video in labelled.get(library.task, ())}
        for heard in narrated.get(library.task, ()):
            if seen := videos.get(heard.video_id):
                with_both += [(heard, seen)] if seen.path and heard.timed and not heard.labelled else []
                heard = replace(seen, title=heard.title, source=heard.source or seen.source, denials=heard.denials)
            videos[heard.video_id] = heard
        sided = [replace(video, held_out=video_id in held_out) for video_id, video in videos.items()]
        tasks.append(_corrected(library, sided, overrides.of(library.task), params))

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
    log.info("%d paths over %d tasks", len(grounded), len({video.task for video in grounded}))
