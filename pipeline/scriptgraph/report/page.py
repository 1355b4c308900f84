"""reports/index.html: one file that works offline. Each task's details are unpacked only when it is opened."""

import base64
import gzip
import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files

import numpy as np

from scriptgraph.core.config import DecodeParams
from scriptgraph.core.files import to_json
from scriptgraph.core.records import Grounding
from scriptgraph.graphs.drawing import to_svg
from scriptgraph.graphs.edges import graph_edges, move_counts
from scriptgraph.graphs.schema import GraphFile

_THRESHOLDS = (0.05, 0.1, 0.175, 0.25, 0.35, 0.5)  # the page has no layout engine, so each is drawn beforehand


@dataclass(frozen=True, slots=True)
class Entry:
    task: str
    videos: int
    problem: str
    details: str


def task_details(
    graph: GraphFile | None, weights: np.ndarray, videos: Sequence[Grounding], params: DecodeParams
) -> str:
    cuts, drawings = [], {}
    if graph:
        observed = move_counts((video.path for video in videos if video.path), len(graph.steps))
        for threshold in sorted({*_THRESHOLDS, params.edge_threshold}):
            edges = graph_edges(weights, observed, threshold, params.step_threshold)
            if edges not in drawings:
                drawings[edges] = to_svg(graph.model_copy(update={"edges": edges}))
            cuts.append({"threshold": threshold, "edges": edges, "svg": drawings[edges]})
    details = {"graph": graph, "cuts": cuts, "threshold": params.edge_threshold, "videos": videos}
    return base64.b64encode(gzip.compress(to_json(details).encode(), 6, mtime=0)).decode()


def page(entries: Sequence[Entry]) -> str:
    def asset(name: str) -> str:
        return files("scriptgraph.report").joinpath(name).read_text(encoding="utf-8")

    ordered = sorted(entries, key=lambda entry: (bool(entry.problem), entry.task.casefold()))
    parts = {"STYLE": asset("page.css"), "SCRIPT": asset("page.js"), "TASKS": to_json(ordered).replace("<", "\\u003c")}
    return re.sub(r"/\*(STYLE|SCRIPT|TASKS)\*/", lambda slot: parts[slot[1]], asset("page.html"))
