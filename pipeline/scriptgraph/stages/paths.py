"""Joins labelled and narrated videos, drops the steps that none shows, and splits the paths."""

from dataclasses import replace

from scriptgraph.core.config import Params
from scriptgraph.core.files import digest, replacing, write_json
from scriptgraph.core.progress import log
from scriptgraph.core.records import Grounding, Library
from scriptgraph.evaluation.split import is_held_out
from scriptgraph.workspace import layout
from scriptgraph.workspace.grounded import path_set, write_path_sets
from scriptgraph.workspace.tables import Retrieved, by_task, read_table, write_table


def _without_unused(library: Library, videos: list[Grounding]) -> tuple[Library, list[Grounding]]:
    if library.fixed:
        return library, videos
    new = {old: step for step, old in enumerate(sorted({step for video in videos for step in video.path}))}
    renumbered = [
        replace(video, mentions=tuple(replace(found, step=new[found.step]) for found in video.mentions))
        for video in videos
    ]
    return library.keep(new), renumbered


def run(params: Params) -> None:
    labelled = by_task(read_table(layout.LABELLED_GROUNDING / "groundings.parquet", Grounding))
    narrated = by_task(read_table(layout.NARRATED_GROUNDING / "groundings.parquet", Grounding))
    tasks = []
    for library in read_table(layout.NARRATED_GROUNDING / "libraries.parquet", Library):
        seen = {video.video_id for video in labelled.get(library.task, ())}
        heard = [
            replace(video, mentions=(), dropped="its labels are used instead") if video.video_id in seen else video
            for video in narrated.get(library.task, ())
        ]
        tasks.append(_without_unused(library, labelled.get(library.task, []) + heard))

    captions = {row.video_id: row.digest for row in read_table(layout.RETRIEVED, Retrieved)}
    grounded = [video for _, videos in tasks for video in videos if video.mentions]
    with replacing(layout.GROUNDED) as folder:
        write_table(folder / "libraries.parquet", Library, (library for library, _ in tasks))
        write_table(folder / "groundings.parquet", Grounding, (video for _, videos in tasks for video in videos))
        contents = {
            f"{video.task}/{video.video_id}": digest(video.path) if video.labelled else captions[video.video_id]
            for video in grounded
        }
        write_json(folder / "videos.json", {"format": 1, "videos": contents})

    parts = {"train.labelled": (False, {True}), "train.narrated": (False, {False}), "test": (True, {True, False})}
    with replacing(layout.PATHS) as folder:
        for name, (held_out, kinds) in parts.items():
            sets = (
                path_set(
                    library,
                    [
                        v
                        for v in videos
                        if v.labelled in kinds and is_held_out(v.video_id, params.split.train_share) == held_out
                    ],
                )
                for library, videos in tasks
            )
            write_path_sets(folder / f"{name}.jsonl", sets)
    log.info("%d paths over %d tasks", len(grounded), len({video.task for video in grounded}))
