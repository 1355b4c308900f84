"""Finds each task's videos, and induces the task. One whose material has not changed comes from the cache."""

from base64 import b64decode
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from operator import attrgetter

from more_itertools import map_reduce

from scriptgraph.compute import open_threads
from scriptgraph.corrections.override_ids import OverrideIds
from scriptgraph.corrections.overrides import read_overrides
from scriptgraph.evaluation.accuracy import narration_scores
from scriptgraph.graph.induced import Induction
from scriptgraph.grounding.retrieval import find_videos
from scriptgraph.grounding.task_videos import TaskVideos
from scriptgraph.induction import Material, induce_task
from scriptgraph.params import Params
from scriptgraph.progress import log, progress
from scriptgraph.reader.listener import Listener, open_listener
from scriptgraph.records import Grounding, Retrieved
from scriptgraph.report.review_files import review_discovery
from scriptgraph.storage.cache import digest
from scriptgraph.storage.disk import replacing, write_bytes, write_json
from scriptgraph.storage.versions import FORMATS, result_key
from scriptgraph.workspace import layout
from scriptgraph.workspace.caption_store import CaptionStore, all_captions
from scriptgraph.workspace.evidence import Claim, claims
from scriptgraph.workspace.path_sets import Split, write_path_sets
from scriptgraph.workspace.results import TaskResult
from scriptgraph.workspace.split import is_held_out, split_paths
from scriptgraph.workspace.stages.common import write_for_review
from scriptgraph.workspace.tables import Member, TaskLibrary, read_table, write_table

_TASKS_AT_ONCE = 2  # the networks work on one while Python works on another
_TASKS_ON_A_CLUSTER = 8
_MOST_NAMED = 20  # inbox videos that match no task


def run(params: Params) -> None:
    overrides = read_overrides(layout.OVERRIDES)
    ids = OverrideIds.read(layout.OVERRIDE_IDS)
    captions = all_captions()
    at_once = _TASKS_ON_A_CLUSTER if params.cluster.scheduler else _TASKS_AT_ONCE
    materials = {}
    for entry in read_table(layout.LIBRARIES, TaskLibrary):
        task = entry.library.task
        override = overrides.of(task)
        materials[task] = Material(
            entry.library, (), entry.labelled, entry.problem, override, ids.meanings(task, override)
        )

    with open_listener(params, layout.cache) as listener, open_threads(1 if params.llm.model else at_once) as threads:
        narrated = _retrieve(materials, captions, listener)
        for task, rows in narrated.items():
            materials[task] = replace(materials[task], narrated=rows)
        induce = partial(_induced, TaskVideos(captions.load, listener, layout.cache))
        induced = list(progress(threads.map(induce, materials.values()), "tasks", len(materials)))

    inductions = {task: induction for task, (induction, _) in zip(materials, induced)}
    for task, induction in inductions.items():
        if induction.graph or induction.meanings:
            ids.record(task, induction.meanings, induction.names)
        for remark in induction.remarks:
            log.warning("%s: %s", task, remark)
    write_json(layout.OVERRIDE_IDS, ids)
    write_path_sets([split for _, split in induced])
    _write_findings(inductions, narrated, listener)
    _write_evidence(inductions, materials, params)


def _retrieve(materials: dict[str, Material], captions: CaptionStore, listener: Listener) -> dict[str, list[Retrieved]]:
    vouched: dict[str, dict[str, str]] = defaultdict(dict)
    for member in read_table(layout.MEMBERS, Member):
        vouched[member.task][member.video_id] = member.found_by
    for task, material in materials.items():
        vouched[task] |= {video.video_id: "labels" for video in material.labelled}
        vouched[task] |= dict.fromkeys(material.override.videos.pin, "overrides")
    rows = list(
        find_videos(list(materials), captions, vouched, listener.encoder, listener.params.retrieve.k2, layout.cache)
    )

    kept = {row.video_id for row in rows if not row.dropped}
    log.info("%d of %d videos retrieved for some task", len(kept), len(captions.entries))
    for video in sorted(CaptionStore([layout.ARRIVALS]).entries.keys() - kept)[:_MOST_NAMED]:
        log.warning("The video %s matches no task. Put it in %s/TASK NAME/ to give it one.", video, layout.INBOX)
    return map_reduce(rows, attrgetter("task"))


def _induced(videos: TaskVideos, material: Material) -> tuple[Induction, Split]:
    if not (material.narrated or material.labelled):
        return Induction(material.library, problem=material.problem), {}

    def induce() -> tuple[Induction, Split]:
        log.info("Inducing %s", material.library.task)
        induction = induce_task(material, videos)
        return induction, split_paths(material, induction, videos)

    params = videos.listener.params
    key = result_key("graph", "induction", videos.key(material), params.pictures, params.relations, params.split)
    return videos.cache.remember(key, tuple[Induction, Split], induce)


def _write_evidence(inductions: dict[str, Induction], materials: dict[str, Material], params: Params) -> None:
    videos = [
        replace(video, held_out=is_held_out(video.video_id, params.split.train_share))
        for induction in inductions.values()
        for video in induction.videos
    ]
    write_table(layout.GROUNDINGS, Grounding, videos, without=("mentions", "denials", "candidates"))
    evidence = (claim for video in videos for claim in claims(video, inductions[video.task].library.texts))
    write_table(layout.EVIDENCE, Claim, evidence)
    write_table(layout.INDUCTIONS, TaskResult, map(TaskResult.of, materials.values(), inductions.values()))
    compared = (pair for induction in inductions.values() for pair in induction.heard_and_labelled)
    write_json(layout.NARRATION_SCORES, narration_scores(compared))

    captions = {row.video_id: row.digest for material in materials.values() for row in material.narrated}
    contents = {
        f"{video.task}/{video.video_id}": digest(video.path) if video.labelled else captions[video.video_id]
        for video in videos
        if video.path
    }
    steps = digest([induction.names for induction in inductions.values()])
    write_json(layout.CONTENTS, {"format": 1, "steps": steps, "videos": contents})  # last, since a review waits for it
    log.info("%d paths over %d tasks", len(contents), len({video.task for video in videos if video.path}))


def _write_findings(inductions: dict[str, Induction], narrated: Iterable[str], listener: Listener) -> None:
    """What each task has learned, and the steps that were found in the videos of the `narrated` ones."""
    with replacing(layout.LEARNED) as folder:
        encoder = {"model": listener.params.encoder.model, "revision": listener.encoder.revision}
        write_json(folder / "encoder.json", encoder)
        for task, induction in inductions.items():
            if induction.knowledge:
                write_bytes(folder / layout.task_model_file(task), b64decode(induction.knowledge))
    discoveries = {task: inductions[task].discovery for task in narrated}
    write_json(layout.DISCOVERED, {"format": FORMATS["list of discovered steps"], "tasks": discoveries})
    listing = "".join(map(review_discovery, discoveries, discoveries.values()))
    write_for_review({"discovered": listing or "Nothing was discovered.\n"})
