"""reports/index.html: one file that works offline. Each task's details are unpacked only when it is opened."""

import base64
import gzip
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path

import numpy as np
from markdown_it import MarkdownIt

from scriptgraph.graph.checklist import outline, support, to_checklist
from scriptgraph.graph.drawing import drawings_by_threshold
from scriptgraph.graph.schema import NOT_ADVICE, GraphFile
from scriptgraph.params import DecodeParams
from scriptgraph.procedure.tree import leaves
from scriptgraph.records import MAX_STEPS, Grounding, Library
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
    details: str
    steps: int = 0
    review: tuple[str, ...] = ()
    remedies: tuple[Remedy, ...] = ()


def entry_of(graph: GraphFile, details: str, remarks: Sequence[str] = (), lacking: Sequence[str] = ()) -> Entry:
    review = tuple(to_review(graph, remarks, lacking))
    return Entry(graph.task, graph.videos, "", details, len(leaves(graph.followed_plan)), review)


def entry_without_graph(
    library: Library, problem: str, videos: list[Grounding], details: str, remarks: Sequence[str] = ()
) -> Entry:
    why = why_no_graph(problem, bool(library.steps), videos)
    remedies = for_a_task(library.task, bool(library.steps), videos)
    return Entry(library.task, 0, why, details, 0, (f"No graph: {why}.", *remarks), tuple(remedies))


def task_details(
    graph: GraphFile | None,
    weights: list[list[float]],
    videos: Sequence[Grounding],
    params: DecodeParams,
    folder: Path,
    in_a_workspace: bool = True,
    every_threshold: bool = True,
) -> str:
    details: dict[str, object] = {
        "graph": graph,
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
            "cuts": drawings_by_threshold(graph, np.array(weights), videos, params, every_threshold),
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
