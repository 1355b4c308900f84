"""Finds each task's videos, and induces the task. One whose material has not changed comes from the cache."""

from base64 import b64decode
from collections import defaultdict
from dataclasses import dataclass, replace

from scriptgraph.compute import open_threads
from scriptgraph.corrections.override_ids import OverrideIds
from scriptgraph.corrections.overrides import Overrides, read_overrides, unknown_tasks
from scriptgraph.evaluation.accuracy import narration_scores
from scriptgraph.graph.induced import Induction
from scriptgraph.grounding.retrieval import find_videos
from scriptgraph.grounding.task_videos import TaskVideos
from scriptgraph.induction import Material, induce_task
from scriptgraph.params import Params
from scriptgraph.progress import log, progress
from scriptgraph.reader.trained import Listener, open_listener
from scriptgraph.records import PathSet, Retrieved
from scriptgraph.report.review_files import review_discovery
from scriptgraph.storage.cache import Cache, digest
from scriptgraph.storage.disk import replacing, to_json, write_bytes, write_json, write_text
from scriptgraph.storage.versions import FORMATS, result_key
from scriptgraph.workspace import layout
from scriptgraph.workspace.caption_store import CaptionStore, all_captions
from scriptgraph.workspace.evidence import write_groundings
from scriptgraph.workspace.materials import read_materials, with_overrides
from scriptgraph.workspace.results import INDUCTIONS, PATH_SETS, TaskResult
from scriptgraph.workspace.split import is_held_out, split_paths
from scriptgraph.workspace.stages.common import write_for_review
from scriptgraph.workspace.tables import Member, by_task, read_table, write_table

_TASKS_AT_ONCE = 2  # the networks work on one while Python works on another
_TASKS_ON_A_CLUSTER = 8
_MOST_NAMED = 20  # inbox videos that match no task


@dataclass(frozen=True, slots=True)
class _Task:
    material: Material
    key: str
    induction: Induction
    paths: dict[str, PathSet]


def run(params: Params) -> None:
    overrides = read_overrides(layout.OVERRIDES)
    ids = OverrideIds.read(layout.OVERRIDE_IDS)
    captions = all_captions()
    cache = Cache(layout.CACHE)
    materials = read_materials()
    for remark in unknown_tasks(layout.OVERRIDES, overrides, materials):
        log.warning("%s", remark)
    at_once = _TASKS_ON_A_CLUSTER if params.cluster.scheduler else _TASKS_AT_ONCE

    with open_listener(params, cache) as listener, open_threads(1 if params.llm.model else at_once) as threads:
        retrieved = _retrieve(materials, captions, overrides, listener)
        narrated = by_task(retrieved)
        videos = TaskVideos(captions.load, listener, cache)

        def induced(name: str) -> _Task:
            material = replace(materials[name], narrated=narrated.get(name, ()))
            return _induced(with_overrides(material, overrides, ids), videos)

        tasks = dict(zip(materials, progress(threads.map(induced, materials), "tasks", len(materials))))

    for name, task in tasks.items():
        if task.induction.graph or task.induction.meanings:
            ids.record(name, task.induction.meanings, task.induction.names)
        for remark in task.induction.remarks:
            log.warning("%s: %s", name, remark)
    write_json(layout.OVERRIDE_IDS, ids)
    _write_evidence(tasks, retrieved, params)
    _write_findings(tasks, listener)


def _retrieve(
    materials: dict[str, Material], captions: CaptionStore, overrides: Overrides, listener: Listener
) -> list[Retrieved]:
    vouched: dict[str, dict[str, str]] = defaultdict(dict)
    for member in read_table(layout.MEMBERS, Member):
        vouched[member.task][member.video_id] = member.found_by
    for task, material in materials.items():
        vouched[task] |= {video.video_id: "labels" for video in material.labelled}
        vouched[task] |= dict.fromkeys(overrides.of(task).videos.pin, "overrides")
    least = listener.params.retrieve.k2
    rows = list(find_videos(list(materials), captions, vouched, listener.encoder, least, Cache(layout.CACHE)))

    kept = {row.video_id for row in rows if not row.dropped}
    log.info("%d of %d videos retrieved for some task", len(kept), len(captions.digests))
    for video in sorted(CaptionStore([layout.ARRIVALS]).ids - kept)[:_MOST_NAMED]:
        log.warning("The video %s matches no task. Put it in %s/TASK NAME/ to give it one.", video, layout.INBOX)
    return rows


def _induced(material: Material, videos: TaskVideos) -> _Task:
    if not (material.narrated or material.labelled):
        return _Task(material, digest(material), Induction(material.library, problem=material.problem), {})

    def induce() -> tuple[Induction, dict[str, PathSet]]:
        log.info("Inducing %s", material.library.task)
        induction = induce_task(material, videos)
        return induction, split_paths(material, induction, videos)

    params = videos.listener.params
    key = result_key("graph", videos.key(material), params.pictures, params.relations, params.split)
    return _Task(material, key, *videos.cache.remember(key, tuple[Induction, dict[str, PathSet]], induce))


def _write_evidence(tasks: dict[str, _Task], retrieved: list[Retrieved], params: Params) -> None:
    videos = [
        replace(video, held_out=is_held_out(video.video_id, params.split.train_share))
        for task in tasks.values()
        for video in task.induction.videos
    ]
    results = (
        TaskResult(
            name,
            task.key,
            to_json(replace(task.induction, videos=[], heard_too=[], knowledge="")),
            task.material.override.early_digest(),
        )
        for name, task in tasks.items()
    )
    labels = {(video.task, video.video_id): video for task in tasks.values() for video in task.material.labelled}
    heard_too = (video for task in tasks.values() for video in task.induction.heard_too if video.timed)
    captions = {row.video_id: row.digest for row in retrieved}
    contents = {
        f"{video.task}/{video.video_id}": digest(video.path) if video.labelled else captions[video.video_id]
        for video in videos
        if video.path
    }
    steps = digest([task.induction.names for task in tasks.values()])

    with replacing(layout.GROUNDED) as folder:
        write_groundings(folder, videos, {name: task.induction.library.texts for name, task in tasks.items()})
        write_table(folder / INDUCTIONS, TaskResult, results)
        write_table(folder / layout.RETRIEVED.name, Retrieved, retrieved)
        write_json(folder / layout.CONTENTS.name, {"format": 1, "steps": steps, "videos": contents})
        scores = narration_scores((video, labels[video.task, video.video_id]) for video in heard_too)
        write_json(folder / "narration_scores.json", scores)
    with replacing(layout.PATHS) as folder:
        for name in PATH_SETS:
            path_sets = (task.paths[name] for task in tasks.values() if task.paths)
            lines = "".join(to_json(path_set) + "\n" for path_set in path_sets if path_set.paths)
            write_text(folder / f"{name}.jsonl", lines or "\n")  # DVC warns of empty files
    log.info("%d paths over %d tasks", len(contents), len({video.task for video in videos if video.path}))


def _write_findings(tasks: dict[str, _Task], listener: Listener) -> None:
    """What each task has learned, and the steps that were found in its videos."""
    with replacing(layout.LEARNED) as folder:
        encoder = {"model": listener.params.encoder.model, "revision": listener.encoder.revision}
        write_json(folder / "encoder.json", encoder)
        for name, task in tasks.items():
            if task.induction.knowledge:
                write_bytes(folder / layout.task_model_file(name), b64decode(task.induction.knowledge))
    discoveries = {name: task.induction.discovery for name, task in tasks.items() if task.material.narrated}
    write_json(layout.DISCOVERED, {"format": FORMATS["list of discovered steps"], "tasks": discoveries})
    listing = "".join(review_discovery(name, discovery) for name, discovery in discoveries.items())
    write_for_review({"discovered": listing or "Nothing was discovered.\n"})
