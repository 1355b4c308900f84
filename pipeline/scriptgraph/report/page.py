"""reports/index.html: one file that works offline. Each task's details are unpacked only when it is opened."""

import base64
import gzip
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path

import numpy as np
from markdown_it import MarkdownIt

from scriptgraph.graph.checklist import to_checklist
from scriptgraph.graph.drawing import drawings_by_threshold
from scriptgraph.graph.induced import Induction
from scriptgraph.graph.outline import outline, support
from scriptgraph.graph.schema import NOT_ADVICE, GraphFile
from scriptgraph.params import DecodeParams
from scriptgraph.prediction.edges import edge_weights
from scriptgraph.procedure.tree import leaves
from scriptgraph.records import MAX_STEPS, Grounding
from scriptgraph.report.remedies import Remedy, for_a_task, for_a_video
from scriptgraph.report.summary import differences, summary, to_review, why_no_graph
from scriptgraph.storage.disk import to_json
from scriptgraph.text.titles import slugs

_SCRIPTS = (
    "elements.js",
    "zooming.js",
    "plan.js",
    "moves.js",
    "strips.js",
    "evidence.js",
    "notes.js",
    "downloads.js",
    "tasks.js",
)
_MARKDOWN = MarkdownIt("commonmark", {"html": False, "maxNesting": 2 * MAX_STEPS}).enable("table")


@dataclass(frozen=True, slots=True)
class Entry:
    task: str
    videos: int
    problem: str
    details: str = ""
    steps: int = 0
    review: tuple[str, ...] = ()
    remedies: tuple[Remedy, ...] = ()

    @classmethod
    def of(
        cls, graph: GraphFile, details: str = "", remarks: Sequence[str] = (), lacking: Sequence[str] = ()
    ) -> "Entry":
        review = tuple(to_review(graph, remarks, lacking))
        return cls(graph.task, graph.videos, "", details, len(leaves(graph.followed_plan)), review)


def task_entry(
    induction: Induction,
    graph: GraphFile | None,
    weights: np.ndarray,
    params: DecodeParams,
    folder: Path,
    in_a_workspace: bool = True,
    every_threshold: bool = True,
    remarks: Sequence[str] = (),
) -> Entry:
    """A task's part of the page that lies in `folder`. `graph` is the induction's, with the edges of `weights`."""
    library = induction.library
    videos = [video if in_a_workspace else _seen_from(folder, video) for video in induction.published]
    details = _details(graph, weights, videos, params, folder, in_a_workspace, every_threshold)
    remarks = (*induction.remarks, *remarks)
    if graph:
        return Entry.of(graph, details, remarks, [step.text for step in induction.discovery.lacking])
    why = why_no_graph(induction.problem, bool(library.steps), videos)
    remedies = for_a_task(library.task, bool(library.steps), videos)
    return Entry(library.task, 0, why, details, 0, (f"No graph: {why}.", *remarks), tuple(remedies))


def graph_entry(graph: GraphFile, params: DecodeParams, folder: Path) -> Entry:
    """From a graph alone, without its videos."""
    return Entry.of(
        graph, _details(graph, edge_weights(graph.edges, len(graph.steps)), [], params, folder, False, False)
    )


def _seen_from(folder: Path, video: Grounding) -> Grounding:
    """The page looks for a recording from the folder above its own."""
    if not (video.source and Path(video.source).exists()):
        return video
    return replace(video, source=Path(os.path.relpath(video.source, folder.resolve().parent)).as_posix())


def _details(
    graph: GraphFile | None,
    weights: np.ndarray,
    videos: Sequence[Grounding],
    params: DecodeParams,
    folder: Path,
    in_a_workspace: bool,
    every_threshold: bool,
) -> str:
    details: dict[str, object] = {
        "graph": graph and graph.model_copy(update={"pictures": None}),  # its weights are of no use to a page
        "videos": [replace(video, candidates=()) for video in videos],
        "remedies": [for_a_video(video, in_a_workspace) if video.dropped else None for video in videos],
        "summary": [],
    }
    if graph:
        details |= {
            "summary": summary(graph),
            "plan": outline(graph),
            "support": [support(step, graph) for step in graph.steps],
            "warnings": [*graph.hazards, NOT_ADVICE],
            "differences": differences(graph),
            "checklist": (checklist := to_checklist(graph, folder)),
            "checklistHtml": _MARKDOWN.render(checklist),
            "slug": slugs([graph.task])[graph.task],
            "cuts": drawings_by_threshold(graph, weights, videos, params, every_threshold),
            "threshold": params.edge_threshold,
        }
    return base64.b64encode(gzip.compress(to_json(details).encode(), 6, mtime=0)).decode()


def page(entries: Sequence[Entry], editing: bool = False) -> str:
    def asset(name: str) -> str:
        return files("scriptgraph.report").joinpath(name).read_text(encoding="utf-8")

    ordered = sorted(entries, key=lambda entry: (bool(entry.problem), entry.task.casefold()))
    scripts = [*_SCRIPTS, *["editing.js"] * editing, "page.js"]
    script = "\n".join(['"use strict";', *map(asset, scripts)])
    parts = {"STYLE": asset("page.css"), "SCRIPT": script, "TASKS": to_json(ordered).replace("<", "\\u003c")}
    return re.sub(r"/\*(STYLE|SCRIPT|TASKS)\*/", lambda slot: parts[slot[1]], asset("page.html"))
