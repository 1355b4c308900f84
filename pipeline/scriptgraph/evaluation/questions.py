"""A blind sheet of true/false questions on our graphs and the linear scripts (appendix A.4 of the paper)."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from random import Random

from scriptgraph.errors import ScriptgraphError
from scriptgraph.files.disk import replacing
from scriptgraph.graph.schema import GraphFile
from scriptgraph.prediction.edges import Node

KINDS = ("sequential", "optional", "interchangeable")
_Script = tuple[set[tuple[Node, Node]], set[int], set[tuple[int, int]]]  # edges, optional steps, swaps


def _linear(graph: GraphFile) -> _Script:
    """With several article orders, a step that one lacks is optional, and a pair seen both ways swaps."""
    edges = {edge for order in graph.linear for edge in pairwise(list[Node](["START", *order, "END"]))}
    optional = {step for order in graph.linear for step in order if any(step not in other for other in graph.linear)}
    return edges, optional, {(a, b) for order in graph.linear for a, b in pairwise(order) if a < b and (b, a) in edges}


def _ask(graph: GraphFile, script: _Script) -> Iterator[tuple[str, str]]:
    edges, optional, swaps = script

    def said(nodes: list[Node]) -> str:
        return " or ".join(
            sorted(f"“{graph.steps[node].text}”" if isinstance(node, int) else f"the {node.lower()}" for node in nodes)
        )

    for step in sorted(optional):
        yield "optional", f"Can the step {said([step])} be left out?"
    for a, b in sorted(swaps):
        yield "interchangeable", f"Can the steps {said([a])} and {said([b])} be done in either order?"
    joined = {node for edge in edges for node in edge if isinstance(node, int)}
    for step in sorted(joined.difference(optional, *swaps)):
        earlier, later = said([a for a, b in edges if b == step]), said([b for a, b in edges if a == step])
        yield "sequential", f"Is it reasonable that the step {said([step])} follows {earlier} and leads to {later}?"


def _write(path: Path, rows: Sequence[Sequence[object]]) -> None:
    with replacing(path) as partial, partial.open("w", encoding="utf-8-sig", newline="") as file:
        # A spreadsheet would run a cell that starts with one of these as a formula.
        csv.writer(file).writerows([re.sub(r"^(?=\s*[=+\-@])", "'", str(cell)) for cell in row] for row in rows)


def write_sheet(graphs: Sequence[GraphFile], folder: Path, seed: int) -> int:
    """Write sheet.csv for raters and key.csv to keep from them. A question that both scripts raise is asked once."""
    if not graphs or (folder / "sheet.csv").exists() or (folder / "key.csv").exists():
        raise ScriptgraphError(
            f"{folder} holds a sheet already. Choose another --out." if graphs else "No graphs there. Check the path."
        )
    raised = defaultdict(list)
    for graph in graphs:
        ours = {(edge.source, edge.target) for edge in graph.edges}, set(graph.optional), set(graph.interchangeable)
        for system, script in (("ours", ours), ("linear", _linear(graph))):
            for kind, question in _ask(graph, script):
                raised[graph.task, kind, question].append(system)
    numbered = list(enumerate(Random(seed).sample(sorted(raised), len(raised)), 1))
    _write(
        folder / "sheet.csv",
        [("id", "task", "question", "answer"), *((f"q{n}", task, text, "") for n, (task, _, text) in numbered)],
    )
    key = ((f"q{n}", asked[0], asked[1], system) for n, asked in numbered for system in raised[asked])
    _write(folder / "key.csv", [("id", "task", "kind", "system"), *key])
    return len(numbered)
