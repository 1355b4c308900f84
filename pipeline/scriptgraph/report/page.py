"""reports/index.html: one file that works offline. Each task's details are unpacked only when it is opened."""

import base64
import gzip
import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import numpy as np
from markdown_it import MarkdownIt

from scriptgraph.files.disk import to_json
from scriptgraph.graph.checklist import outline, support, to_checklist
from scriptgraph.graph.drawing import drawings_by_threshold
from scriptgraph.graph.schema import GraphFile
from scriptgraph.params import DecodeParams
from scriptgraph.procedure.tree import leaves
from scriptgraph.records import MAX_STEPS, Grounding
from scriptgraph.report.summary import differences, summary, to_review
from scriptgraph.sources.overrides import EXCLUDED
from scriptgraph.text.titles import slugs

_SCRIPTS = ("elements", "plan", "moves", "strips", "evidence", "notes", "downloads", "tasks", "page")
_MARKDOWN = MarkdownIt("commonmark", {"html": False, "maxNesting": 2 * MAX_STEPS}).enable("table")
_A_PIN_WOULD_NOT_HELP = (EXCLUDED, "no speech", "no step heard", "no label matched", "the task has no steps")


@dataclass(frozen=True, slots=True)
class Entry:
    task: str
    videos: int
    problem: str
    details: str
    steps: int = 0
    review: tuple[str, ...] = ()


def entry_of(graph: GraphFile, details: str, remarks: Sequence[str] = (), lacking: Sequence[str] = ()) -> Entry:
    review = tuple(to_review(graph, remarks, lacking))
    return Entry(graph.task, graph.videos, "", details, len(leaves(graph.followed_plan)), review)


def task_details(
    graph: GraphFile | None,
    weights: list[list[float]],
    videos: Sequence[Grounding],
    params: DecodeParams,
    folder: Path,
    has_overrides: bool = True,
) -> str:
    pinnable = sorted({video.dropped for video in videos} - set(_A_PIN_WOULD_NOT_HELP)) if has_overrides else []
    details: dict[str, object] = {"graph": graph, "videos": videos, "pinnable": pinnable, "summary": []}
    if graph:
        details |= {
            "summary": summary(graph),
            "plan": outline(graph),
            "support": [support(step, graph) for step in graph.steps],
            "hazards": graph.hazards,
            "differences": differences(graph),
            "checklist": (checklist := to_checklist(graph, folder)),
            "checklistHtml": _MARKDOWN.render(checklist),
            "slug": slugs([graph.task])[graph.task],
            "cuts": drawings_by_threshold(graph, np.array(weights), videos, params),
            "threshold": params.edge_threshold,
        }
    return base64.b64encode(gzip.compress(to_json(details).encode(), 6, mtime=0)).decode()


def page(entries: Sequence[Entry]) -> str:
    def asset(name: str) -> str:
        return files("scriptgraph.report").joinpath(name).read_text(encoding="utf-8")

    ordered = sorted(entries, key=lambda entry: (bool(entry.problem), entry.task.casefold()))
    script = "\n".join(['"use strict";', *(asset(f"{name}.js") for name in _SCRIPTS)])
    parts = {"STYLE": asset("page.css"), "SCRIPT": script, "TASKS": to_json(ordered).replace("<", "\\u003c")}
    return re.sub(r"/\*(STYLE|SCRIPT|TASKS)\*/", lambda slot: parts[slot[1]], asset("page.html"))
