"""The shortest way in: one task's videos become a graph and a page, with no workspace."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from scriptgraph.api.graphs import Files, Graph, StrPath, as_paths
from scriptgraph.corrections.override_ids import OverrideIds
from scriptgraph.corrections.overrides import Override
from scriptgraph.errors import ScriptgraphError
from scriptgraph.graph.induced import Induction
from scriptgraph.graph.schema import GraphFile
from scriptgraph.grounding.given_videos import read_videos
from scriptgraph.grounding.labelled_videos import ground_labelled
from scriptgraph.grounding.task_videos import TaskVideos
from scriptgraph.induction import Material, induce_task
from scriptgraph.inputs.files import Skipped
from scriptgraph.inputs.frames import FEATURES
from scriptgraph.inputs.media import MEDIA
from scriptgraph.inputs.pathsets import own_article, read_methods
from scriptgraph.inputs.segments import read_labelled
from scriptgraph.params import Params, load_params
from scriptgraph.progress import log
from scriptgraph.reader.listener import Listener, open_listener
from scriptgraph.records import MAX_TASK_NAME, Library, Retrieved, Video, by_video
from scriptgraph.report.page import task_entry
from scriptgraph.report.summary import why_no_graph
from scriptgraph.steps.library import library_of_procedures, library_of_steps
from scriptgraph.steps.task_labels import labelled_library
from scriptgraph.storage.cache import Cache, captions_digest, pictures_digest
from scriptgraph.storage.disk import write_json
from scriptgraph.text.titles import task_key
from scriptgraph.text.words import one_line
from scriptgraph.workspace import layout
from scriptgraph.workspace.graph_folder import OVERRIDE_IDS, GraphFolder, Saved

Steps = StrPath | Sequence[str]  # a file, or the steps themselves


def _library(task: str, steps: Steps | None, params: Params) -> Library:
    if steps is None:
        return Library(task, ())
    parts = (
        read_methods(Path(steps), task)
        if isinstance(steps, str | PathLike)
        else [own_article(steps, "The list of steps")]
    )
    return library_of_procedures(task, parts, params.library)


def _with_labels(material: Material, table: Path, listener: Listener) -> Material:
    name = material.library.task
    skipped = Skipped()
    tasks, segments = read_labelled(table, skipped, name)
    skipped.report()
    own = [task for task in tasks if len(tasks) == 1 or task_key(task.name) == task_key(name)]
    if not own:
        raise ScriptgraphError(f"{table}: it has no labels of {name!r}. Check --task against its `task` column.")
    files = {one.video_id for one in segments if one.video_id.lower().endswith((*MEDIA, FEATURES))}
    segments = [replace(one, video_id=Path(one.video_id).stem) if one.video_id in files else one for one in segments]
    segments = [segment for segment in segments if task_key(segment.task) == task_key(own[0].name)]
    override = material.override
    library, uses = labelled_library(
        own[0], material.library, segments, override.labels, override.videos.exclude, listener.encoder, listener.params
    )
    return replace(material, library=library, labelled=ground_labelled(name, uses, segments))


def _induce(material: Material, videos: list[Video], listener: Listener, cache: Cache) -> Induction:
    by_id = by_video(videos)
    for video in videos:
        if video.damage:
            raise ScriptgraphError(f"{video.media}: {video.damage}. Copy it again, or leave it out.")
    log.info("Listening to %d videos", len(videos))
    induction = induce_task(material, TaskVideos(lambda ids: [by_id[video] for video in ids], listener, cache))
    for remark in induction.remarks:
        log.warning("%s", remark)
    for grounded in induction.videos:
        if grounded.dropped:
            log.info("Left out %s: %s", grounded.video_id, grounded.dropped)
    if not induction.graph:
        remedy = " Check that the videos and the steps are of one task." if induction.library.steps else ""
        why = why_no_graph(induction.problem, bool(induction.library.steps), induction.videos)
        raise ScriptgraphError(f"{material.library.task}: {why}.{remedy}")
    return induction


def induce_with(
    task: str, paths: Sequence[Path], steps: Steps | None, labels: Path | None, out: Path | None, params: Params
) -> GraphFile:
    """As `induce`, with other parameters than the defaults."""
    task = one_line(task)
    if not 0 < len(task) <= MAX_TASK_NAME:
        raise ScriptgraphError(f"The task needs a name of at most {MAX_TASK_NAME} characters, such as 'Make Tea'.")
    if not (paths or labels or steps is not None):
        raise ScriptgraphError("There is nothing to make a graph from. Give videos, steps or labels.")
    folder = GraphFolder(out) if out else None
    lists = [Path(file) for file in (steps, labels) if isinstance(file, str | PathLike)]
    if folder:
        folder.check([task], [*paths, *lists], with_page=True)
    override = folder.override(task) if folder else Override()
    ids = OverrideIds.read(out / OVERRIDE_IDS) if out else OverrideIds()
    library = (
        library_of_steps(task, override.steps, params.library) if override.steps else _library(task, steps, params)
    )
    cache = Cache(out and out / layout.CACHE)

    with open_listener(params, cache) as listener:
        material = Material(library, (), (), "", override, ids.meanings(task, override), needs_videos=bool(paths))
        if labels:
            material = _with_labels(material, labels, listener)
        labelled = {video.video_id for video in material.labelled}
        videos = read_videos(paths, listener, cache, lists, labelled) if paths else []
        rows = [
            Retrieved(
                task,
                video.video_id,
                video.title,
                "folder",
                captions_digest(video),
                "",
                video.source,
                pictures_digest(video),
            )
            for video in videos
        ]
        material = replace(material, narrated=rows)
        induction = _induce(material, videos, listener, cache)

    weights = induction.markov_weights(params)
    graph = induction.graph_with_edges(weights, params.decode)
    if folder:
        entry = task_entry(induction, graph, weights, params.decode, folder.folder, in_a_workspace=False)
        folder.add(graph, Saved(material, videos, params, str(Path.cwd()), entry))
        ids.record(task, induction.meanings, induction.names)
        write_json(folder.folder / OVERRIDE_IDS, ids)
    return graph


def induce(
    task: str,
    videos: Files,
    steps: Steps | None = None,
    *,
    labels: StrPath | None = None,
    out: StrPath | None = None,
    settings: dict[str, Any] | None = None,
) -> Graph:
    """A task's graph.

    Args:
        task: Its name.
        videos: Caption files, recordings or .npy files of features, or folders of them.
        steps: A list of its steps, or a file that holds one. Without it, they are found in the videos.
        labels: A table of `video`, `start`, `end` and `label`, which says when each step is done.
        out: A folder for the graph's files and a page. An overrides.yaml in it is applied.
        settings: Those of `-S`, by dotted key, such as `llm.model`. The graph's audits and trackers use them too.
    """
    params = load_params(None, settings)
    table = None if labels is None else Path(labels)
    folder = None if out is None else Path(out)
    return Graph(induce_with(task, as_paths(videos), steps, table, folder, params), params)
