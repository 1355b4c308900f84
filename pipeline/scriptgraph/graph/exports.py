"""A graph in other tools' formats. Users' text is escaped for each."""

import re
from collections.abc import Callable
from pathlib import Path

import networkx as nx

from scriptgraph.graph.documents import Document
from scriptgraph.graph.drawing import layout, notices, to_svg
from scriptgraph.graph.schema import GraphFile
from scriptgraph.prediction.edges import Node
from scriptgraph.text.words import printable


def to_networkx(graph: GraphFile) -> nx.DiGraph:
    network = nx.DiGraph(task=graph.task, videos=graph.videos, warning=printable(" ".join(notices(graph))))
    network.add_nodes_from((end, {"text": end}) for end in ("START", "END"))
    for step in graph.steps:
        marks = {kind: step.id in getattr(graph, kind) for kind in ("optional", "repeatable")}
        network.add_node(step.id, text=step.text, videos=step.videos, status=step.status, **marks)
    for edge in graph.edges:
        network.add_edge(edge.source, edge.target, weight=edge.weight, weak=edge.weak, videos=edge.videos)
    return network


def to_graphml(graph: GraphFile) -> str:
    network = to_networkx(graph)
    network.graph["task"] = printable(graph.task)
    nx.set_node_attributes(network, {step.id: printable(step.text) for step in graph.steps}, "text")
    return "\n".join(nx.generate_graphml(network)) + "\n"


def to_mermaid(graph: GraphFile) -> str:
    def name(node: Node) -> str:
        return f"s{node}" if isinstance(node, int) else node

    def escaped(text: str) -> str:
        return re.sub(r"[^\w ,.]|_", lambda mark: f"#{ord(mark[0])};", printable(text))

    lines = ["flowchart TD", "  START([START])", "  END([END])"]
    lines += [f'  warning{number}>"{escaped(text)}"]' for number, text in enumerate(notices(graph))]
    for step in graph.drawn:
        style = ":::optional" if step in graph.optional else ""
        lines.append(f'  s{step}("{escaped(graph.steps[step].text)}"){style}')
    for edge in graph.edges:
        lines.append(f'  {name(edge.source)} {"-.->" if edge.weak else "-->"}|"{edge.share}"| {name(edge.target)}')
    return "\n".join([*lines, "  classDef optional stroke-dasharray: 4 3", ""])


EXPORTS: dict[str, Callable[[GraphFile], str]] = {
    "json": lambda graph: graph.model_dump_json(indent=1) + "\n",
    "svg": to_svg,
    "dot": lambda graph: layout(graph, upright=False).string(),
    "mmd": to_mermaid,
    "graphml": to_graphml,
    "md": lambda graph: Document(graph).md(),
}


def exported(graph: GraphFile, folder: Path) -> dict[str, str]:
    """By suffix. The checklist's links lead from the folder in which it will lie."""
    return {
        suffix: Document(graph, folder).md() if suffix == "md" else export(graph) for suffix, export in EXPORTS.items()
    }
