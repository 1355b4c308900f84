"""The shortest way in: one task's videos become a graph and a page, with no workspace."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from scriptgraph.api.graphs import Files, Graph, as_paths
from scriptgraph.errors import ScriptgraphError
from scriptgraph.graph.assembly import build_graph
from scriptgraph.graph.exports import check_graph_folder, write_graphs
from scriptgraph.graph.schema import GraphFile
from scriptgraph.grounding.given_videos import ground_videos, open_videos
from scriptgraph.inputs.pathsets import own_article, read_methods
from scriptgraph.params import Params, load_params
from scriptgraph.paths import path_set
from scriptgraph.prediction.training import markov_adjacency
from scriptgraph.procedure.support import dropped_steps, without_dropped
from scriptgraph.progress import log
from scriptgraph.records import MAX_TASK_NAME, Advice, Grounding, Library
from scriptgraph.report.page import entry_of, page, task_details
from scriptgraph.report.summary import why_no_graph
from scriptgraph.steps.discovery import find_steps
from scriptgraph.steps.findings import Discovery, with_discovered
from scriptgraph.steps.library import library_of_procedures
from scriptgraph.storage.disk import write_text

PAGE = "index.html"
Steps = str | os.PathLike[str] | Sequence[str]  # a file, or the steps themselves


def _grounded(
    task: str, paths: Sequence[Path], steps: Steps | None, params: Params
) -> tuple[Library, Discovery, list[Grounding]]:
    if isinstance(steps, str | os.PathLike):
        given = read_methods(Path(steps), task)
    else:
        given = [] if steps is None else [own_article(steps, "The list of steps")]
    library = library_of_procedures(task, given, params.library) if given else Library(task, ())
    with open_videos(paths, params) as (videos, listener):
        log.info("Looking for steps in %d videos", len(videos))
        found = find_steps(videos, library, listener).or_refuse(paths[0])
        library = with_discovered(library, found)
        log.info("Listening for %d steps in %d videos", len(library.steps), len(videos))
        grounded = ground_videos(videos, library, listener)
    named = [replace(one, title=video.title, source=video.source) for one, video in zip(grounded, videos)]
    return library, found, named


def graph_of_videos(
    library: Library, videos: Sequence[Grounding], params: Params, advice: Sequence[Advice] = ()
) -> tuple[GraphFile, np.ndarray]:
    """What the stages from `paths` to `graph` do, with `markov` as the path model: the graph and its matrix."""
    dropped = dropped_steps(library, videos, params.narration)
    kept = without_dropped(videos, dropped)
    task = path_set(library, kept)
    if not task.paths:
        raise ScriptgraphError(
            f"{library.task}: {why_no_graph('', True, kept)}. Check that the videos and the steps are of one task."
        )
    weights = markov_adjacency(replace(task, paths=()), task, params)
    return build_graph(task, weights, params, library, kept, dropped, advice=advice), weights


def _seen_from(out: Path, video: Grounding) -> Grounding:
    """The page looks for a recording from the folder above its own."""
    if not (video.source and Path(video.source).exists()):
        return video
    return replace(video, source=Path(os.path.relpath(video.source, out.resolve().parent)).as_posix())


def induce_with(task: str, paths: Sequence[Path], steps: Steps | None, out: Path | None, params: Params) -> GraphFile:
    if not 0 < len(task := " ".join(task.split())) <= MAX_TASK_NAME:
        raise ScriptgraphError(f"The task needs a name of at most {MAX_TASK_NAME} characters, such as 'Make Tea'.")
    if out:
        check_graph_folder(out)
        if (out / PAGE).exists() and b"<title>scriptgraph</title>" not in (out / PAGE).read_bytes():
            raise ScriptgraphError(f"{out / PAGE} is not a page of scriptgraph's. Choose another folder to write to.")
    library, found, videos = _grounded(task, paths, steps, params)
    log.info("Heard steps in %d of %d videos. Making the plan", sum(bool(one.path) for one in videos), len(videos))
    graph, weights = graph_of_videos(library, videos, params, found.advice)
    if out:
        write_graphs([graph], out)
        shown = [_seen_from(out, video) for video in without_dropped(videos, [step.dropped for step in graph.steps])]
        details = task_details(graph, weights.tolist(), shown, params.decode, out, in_a_workspace=False)
        write_text(out / PAGE, page([entry_of(graph, details, lacking=[step.text for step in found.lacking])]))
    return graph


def induce(task: str, videos: Files, steps: Steps | None = None, *, out: str | os.PathLike[str] | None = None) -> Graph:
    """A task's graph, from its caption files or recordings.

    `steps` is a list of them, or a file that holds one. Those that it lacks are discovered, and without it, all are.
    If `out` names a folder, the graph's files and a page are written there.
    """
    return Graph(induce_with(task, as_paths(videos), steps, None if out is None else Path(out), load_params()))
