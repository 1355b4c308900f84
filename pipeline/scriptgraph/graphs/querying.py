"""Questions that a graph file can answer by itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import networkx as nx
import numpy as np

from scriptgraph.core.records import Route
from scriptgraph.graphs.schema import GraphFile, Node
from scriptgraph.models.protocol import Scorer, done_matrix, normalised
from scriptgraph.models.search import without_conflicts

_EARLIER_EDGE, _NO_EDGE, _TOO_EARLY = 0.05, 0.001, 0.05


@dataclass(frozen=True, slots=True)
class Check:
    """What is wrong with a sequence of steps."""

    missing: tuple[str, ...]
    misordered: tuple[tuple[str, str], ...]  # (the step that should come first, the one that did)
    conflicting: tuple[tuple[str, str], ...]

    @property
    def ok(self) -> bool:
        return not (self.missing or self.misordered or self.conflicting)


@dataclass(frozen=True, slots=True)
class Changes:
    """Lines such as `optional: Add sugar`. Steps are compared by their text, since ids shift between versions."""

    added: tuple[str, ...]
    removed: tuple[str, ...]
    reweighted: tuple[str, ...]  # edges whose weight moved by 0.05 or more

    def __str__(self) -> str:
        marked = (("+", self.added), ("-", self.removed), ("~", self.reweighted))
        return "\n".join(f"{mark} {line}" for mark, lines in marked for line in lines)


def _must_precede(graph: GraphFile) -> nx.DiGraph:
    order = nx.DiGraph(graph.requires)
    order.add_nodes_from(range(len(graph.steps)))
    return nx.transitive_closure(order)


def _still_needed(graph: GraphFile, done: Route) -> list[int]:
    replaced = {step for pair in (*graph.alternatives, *graph.conflicts) if set(pair) & set(done) for step in pair}
    chosen_between = {step for pair in graph.alternatives for step in pair}
    usual = [step for step in graph.drawn if step in chosen_between or 2 * graph.steps[step].videos >= graph.videos]
    return [step for step in usual if step not in {*done, *graph.optional, *replaced}]


def graph_scorer(graph: GraphFile) -> Scorer:
    """Follow the edges from the last step. Off the edges, fall back on those of earlier steps."""
    size, order = len(graph.steps), _must_precede(graph)
    weights = np.zeros((size + 1, size + 1))
    for edge in graph.edges:
        weights[tuple(end if isinstance(end, int) else size for end in (edge.source, edge.target))] = edge.weight

    def chances(prefix: Route) -> np.ndarray:
        onward = (
            weights[prefix[-1] if prefix else size] + _EARLIER_EDGE * weights[[size, *prefix]].sum(axis=0) + _NO_EDGE
        )
        pending = [step for step in _still_needed(graph, prefix) if not set(order[step]) & set(prefix)]
        onward[sorted({later for step in pending for later in (*order[step], size)})] *= _TOO_EARLY
        onward[sorted({earlier for step in prefix for earlier in order.predecessors(step)})] *= _TOO_EARLY
        return onward

    def scorer(prefixes: Sequence[Route]) -> np.ndarray:
        return normalised(
            np.where(done_matrix(prefixes, size), -np.inf, np.log([chances(prefix) for prefix in prefixes]))
        )

    return without_conflicts(scorer, size, (*graph.conflicts, *graph.alternatives))


def check_path(graph: GraphFile, path: Route, finished: bool) -> Check:
    order, texts = _must_precede(graph), [step.text for step in graph.steps]
    missing = [step for step in _still_needed(graph, path) if finished or set(order[step]) & set(path)]
    return Check(
        tuple(texts[step] for step in missing),
        tuple((texts[b], texts[a]) for a, b in combinations(path, 2) if order.has_edge(b, a)),
        tuple((texts[a], texts[b]) for a, b in graph.conflicts if a in path and b in path),
    )


def _facts(graph: GraphFile) -> dict[str, float]:
    def text(node: Node) -> str:
        return graph.steps[node].text if isinstance(node, int) else node

    facts = {f"step: {text(step)}": 0.0 for step in graph.drawn}
    facts |= {f"edge: {text(edge.source)} -> {text(edge.target)}": edge.weight for edge in graph.edges}
    for kind in ("optional", "repeatable"):
        facts |= {f"{kind}: {text(step)}": 0.0 for step in getattr(graph, kind)}
    for kind in ("interchangeable", "alternatives"):
        facts |= {f"{kind}: {' | '.join(sorted(map(text, pair)))}": 0.0 for pair in getattr(graph, kind)}
    return facts | {f"requires: {text(a)} -> {text(b)}": 0.0 for a, b in graph.requires}


def compare(old: GraphFile, new: GraphFile) -> Changes:
    before, after = _facts(old), _facts(new)
    moved = [fact for fact in after if fact in before and abs(after[fact] - before[fact]) >= 0.05]
    return Changes(
        tuple(fact for fact in after if fact not in before),
        tuple(fact for fact in before if fact not in after),
        tuple(f"{fact} ({before[fact]:.2f} to {after[fact]:.2f})" for fact in moved),
    )
