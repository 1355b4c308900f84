"""A layered drawing, laid out by Graphviz."""

import html
import re
import textwrap
from collections.abc import Sequence

import numpy as np
import pygraphviz

from scriptgraph.graph.schema import NOT_ADVICE, GraphFile
from scriptgraph.params import DecodeParams
from scriptgraph.paths import move_counts
from scriptgraph.prediction.edges import Node, edge_weights, graph_edges
from scriptgraph.records import Grounding
from scriptgraph.text.words import printable

_INK = "#334155"
_STEP = "#e0ecfb"
_OPTIONAL = "#ffffff"
_CHOICE = "#fdeccd"
_WARNING = "#b42318"
_END = {"style": "rounded,filled", "fillcolor": _INK, "fontcolor": "white", "fontsize": "10", "height": "0.28"}
_FONT = "Helvetica,Arial,sans-serif"
_THRESHOLDS = (0.05, 0.1, 0.175, 0.25, 0.35, 0.5)  # the page has no layout engine, so each is drawn beforehand
_DENSE = 150  # edges; beyond this, curved routing takes minutes


def notices(graph: GraphFile) -> list[str]:
    """The warnings, cautions and caveats that go wherever the graph goes."""
    told = (*graph.hazards, *graph.notes, *(note.text for note in graph.advice), graph.caveat, NOT_ADVICE)
    return list(dict.fromkeys(filter(None, told)))


def _lines(text: str, width: int) -> list[str]:
    # In an HTML-like label everything but entities and backslash escapes is literal.
    return [html.escape(line).replace("\\", "\\\\") for line in textwrap.wrap(printable(text), width)]


def _label(text: str, marks: list[str]) -> str:
    lines = _lines(text, 26)
    lines += [f'<font point-size="9" color="#52606f">{line}</font>' for line in _lines(" · ".join(marks), 36)]
    return f"<{'<br/>'.join(lines) or ' '}>"


def layout(graph: GraphFile, upright: bool = True, with_notices: bool = True) -> pygraphviz.AGraph:
    """`upright` turns the edges that lead back, and their arrows, for a tidier picture that a program misreads."""
    drawing = pygraphviz.AGraph(name="script", directed=True, strict=False, ranksep="0.32", nodesep="0.35", pad="0.15")
    drawing.graph_attr.update(fontname=_FONT, fontsize="9", fontcolor=_INK)
    if with_notices:
        told = "".join(f'{line}<br align="left"/>' for text in notices(graph) for line in _lines(f"• {text}", 80))
        drawing.graph_attr.update(label=f'<<font color="{_WARNING}" point-size="11">{told}</font>>', labelloc="t")
    if len(graph.edges) > _DENSE:
        drawing.graph_attr.update(splines="line", nslimit="1", nslimit1="1", mclimit="0.1")
    drawing.node_attr.update(shape="box", fontname=_FONT, fontsize="12", color=_INK, margin="0.16,0.07", height="0.35")
    drawing.edge_attr.update(fontname=_FONT, fontsize="9", color=_INK, fontcolor="#52606f", arrowsize="0.65")
    usual = [*graph.likeliest_order, *graph.planned, *graph.drawn]
    order: list[Node] = ["START", *sorted(graph.drawn, key=usual.index), "END"]
    choices = {step for pair in graph.alternatives for step in pair}
    for end in ("START", "END"):
        drawing.add_node(end, id=f"end-{end}", **_END)
    for node in sorted(graph.drawn, key=order.index):
        kinds = {"optional": graph.optional, "alternative": choices, "repeatable": graph.repeatable}
        kinds["not confirmed"] = [node] if graph.plan is not None and graph.steps[node].status == "unconfirmed" else []
        marks = [kind for kind, steps in kinds.items() if node in steps]
        if partners := [graph.steps[a + b - node].text for a, b in graph.interchangeable if node in (a, b)]:
            named = ", ".join(textwrap.shorten(text, 24, placeholder="…") for text in partners[:3])
            marks.append(f"swaps with {named}" + (f" and {len(partners) - 3} more" if len(partners) > 3 else ""))
        drawing.add_node(
            node,
            id=f"step-{node}",
            label=_label(graph.steps[node].text, marks),
            style="rounded,filled" + (",dashed" if "optional" in marks else ""),
            fillcolor=_CHOICE if node in choices else _OPTIONAL if "optional" in marks else _STEP,
        )

    for edge in graph.edges:
        backwards = order.index(edge.source) > order.index(edge.target)
        turned = backwards and upright
        swapped = any({edge.source, edge.target} == set(pair) for pair in graph.interchangeable)
        drawing.add_edge(
            *((edge.target, edge.source) if turned else (edge.source, edge.target)),
            id=f"edge-{edge.source}-{edge.target}",
            dir="back" if turned else "forward",
            constraint=str(upright or not backwards).lower(),
            label=f" {edge.share} ",
            penwidth=f"{0.8 + 2.4 * edge.weight:.1f}",
            weight=str(1 + int(10 * edge.weight)),
            style="dashed" if edge.weak else "solid",
            color="#1f8a4c" if swapped else "#8794a5" if edge.weak else _INK,
        )
    return drawing


def to_svg(graph: GraphFile, with_notices: bool = True) -> str:
    svg = layout(graph, with_notices=with_notices).draw(format="svg", prog="dot").decode()
    return re.sub(r"<!--.*?-->\n?", "", svg[svg.index("<svg") :], flags=re.DOTALL)


def drawings_by_threshold(
    graph: GraphFile, weights: np.ndarray, videos: Sequence[Grounding], params: DecodeParams
) -> list[object]:
    """The graph's own edges at its own threshold. A higher one only takes edges away, and a lower one only adds."""
    size = len(graph.steps)
    observed = move_counts((video.path for video in videos if video.path), size)
    own = params.edge_threshold
    edges = {own: graph.edges}
    for threshold in sorted({*_THRESHOLDS} - {own}, key=lambda other: abs(other - own)):
        at_it = params.model_copy(update={"edge_threshold": threshold})
        if threshold > own:
            edges[threshold] = graph_edges(edge_weights(edges[max(edges)], size), observed, at_it)
        else:
            both = (*edges[min(edges)], *graph_edges(weights, observed, at_it))
            edges[threshold] = tuple({(edge.source, edge.target): edge for edge in both}.values())
    drawings = {cut: to_svg(graph.model_copy(update={"edges": cut}), with_notices=False) for cut in set(edges.values())}
    return [
        {"threshold": threshold, "edges": [dict(edge) | {"share": edge.share} for edge in cut], "svg": drawings[cut]}
        for threshold, cut in sorted(edges.items())
    ]
