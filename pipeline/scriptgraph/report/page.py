"""reports/index.html: one file that works offline. Each task's details are unpacked only when it is opened."""

import base64
import gzip
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from scriptgraph.graph.documents import Document
from scriptgraph.graph.drawing import drawings_by_threshold, notices
from scriptgraph.graph.induced import Induction
from scriptgraph.graph.outline import outline, support
from scriptgraph.graph.schema import GraphFile
from scriptgraph.params import DecodeParams
from scriptgraph.prediction.edges import edge_weights
from scriptgraph.procedure.support import OFFERED
from scriptgraph.records import Grounding, is_a_file
from scriptgraph.report.remedies import Remedy, for_a_task, for_a_video
from scriptgraph.report.summary import differences, summary, to_review, why_no_graph
from scriptgraph.storage.disk import to_json
from scriptgraph.text.clauses import deciding_words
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
_REVIEW_SCRIPTS = ("requests.js", "changes.js", "step_editing.js", "editing.js")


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
        return cls(graph.task, graph.videos, "", details, len(graph.planned), review)


def task_entry(
    induction: Induction,
    graph: GraphFile | None,
    weights: np.ndarray,
    params: DecodeParams,
    folder: Path,
    in_a_workspace: bool = True,
) -> Entry:
    """A task's part of the page that lies in `folder`. `graph` is the induction's, with the edges of `weights`."""
    videos = [_seen_from(folder, video) for video in induction.published]
    details = _details(graph, weights, videos, params, folder, in_a_workspace)
    remarks = induction.remarks
    if graph:
        return Entry.of(graph, details, remarks, [step.text for step in induction.discovery.lacking])
    task = induction.library.task
    has_steps = bool(induction.library.steps)
    why = why_no_graph(induction.problem, has_steps, videos)
    return Entry(task, 0, why, details, 0, (f"No graph: {why}.", *remarks), for_a_task(task, has_steps, videos))


def graph_entry(graph: GraphFile, params: DecodeParams, folder: Path) -> Entry:
    """From a graph alone, without its videos."""
    return Entry.of(graph, _details(graph, edge_weights(graph.edges, len(graph.steps)), [], params, folder, False))


def _seen_from(folder: Path, video: Grounding) -> Grounding:
    """With the path of its recording as a link in that folder needs it."""
    if not is_a_file(video.source):
        return video
    return replace(video, source=Path(os.path.relpath(video.source, folder)).as_posix())


def _documents(graph: GraphFile, folder: Path) -> dict[str, str]:
    """By suffix. The page has the graph, from which it puts the stills back into the two that are text."""
    document = Document(graph, folder)
    texts = {"md": document.md(), "html": document.html()}
    for step in graph.steps:
        if step.still:
            texts = {kind: text.replace(step.still.jpeg, f"<still {step.id}>") for kind, text in texts.items()}
    return texts | {"docx": base64.b64encode(document.docx()).decode()}


def _details(
    graph: GraphFile | None,
    weights: np.ndarray,
    videos: Sequence[Grounding],
    params: DecodeParams,
    folder: Path,
    in_a_workspace: bool,
) -> str:
    details: dict[str, object] = {
        "graph": graph and graph.model_copy(update={"pictures": None}),  # its weights are of no use to a page
        "videos": [replace(video, candidates=()) for video in videos],
        "remedies": [for_a_video(video, in_a_workspace) if video.dropped else None for video in videos],
        "summary": [],
    }
    if graph:
        quotes = [""] * len(graph.steps)
        for video in videos:
            for moment in video.mentions + video.candidates + video.denials:
                quotes[moment.step] += f" {moment.text}"
        details |= {
            "summary": summary(graph),
            "plan": outline(graph),
            "support": [support(step, graph) for step in graph.steps],
            "warnings": notices(graph),
            "offered": [step.id for step in graph.steps if step.dropped == OFFERED],
            "differences": differences(graph),
            "deciding": [sorted(deciding_words(quotes[step.id], step.text)) for step in graph.steps],
            "documents": _documents(graph, folder),
            "slug": slugs([graph.task])[graph.task],
            "cuts": drawings_by_threshold(graph, weights, videos, params),
            "threshold": params.edge_threshold,
        }
    return base64.b64encode(gzip.compress(to_json(details).encode(), 6, mtime=0)).decode()


def page(entries: Sequence[Entry], editing: bool = False) -> str:
    def asset(name: str) -> str:
        return Path(__file__).with_name(name).read_text(encoding="utf-8")

    ordered = sorted(entries, key=lambda entry: (bool(entry.problem), entry.task.casefold()))
    scripts = [*_SCRIPTS, *(_REVIEW_SCRIPTS if editing else ()), "page.js"]
    script = "\n".join(['"use strict";', *map(asset, scripts)])
    parts = {"STYLE": asset("page.css"), "SCRIPT": script, "TASKS": to_json(ordered).replace("<", "\\u003c")}
    return re.sub(r"/\*(STYLE|SCRIPT|TASKS)\*/", lambda slot: parts[slot[1]], asset("page.html"))
