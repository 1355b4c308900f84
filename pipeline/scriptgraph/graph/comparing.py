"""What has changed between two versions of a graph."""

from dataclasses import dataclass

from scriptgraph.graph.schema import GraphFile
from scriptgraph.prediction.edges import Node


@dataclass(frozen=True, slots=True)
class Changes:
    """Lines such as `optional: Add sugar`. Steps are compared by their text, since ids shift between versions."""

    added: tuple[str, ...]
    removed: tuple[str, ...]
    reweighted: tuple[str, ...]  # edges whose weight moved by 0.05 or more

    def __str__(self) -> str:
        marked = (("+", self.added), ("-", self.removed), ("~", self.reweighted))
        return "\n".join(f"{mark} {line}" for mark, lines in marked for line in lines)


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


def changes_in_words(old: dict[str, GraphFile], new: dict[str, GraphFile]) -> str:
    lines = []
    for task in sorted(old | new):
        if task not in old or task not in new:
            lines.append(f"{task}: {'new graph' if task in new else 'graph removed'}")
        elif changes := str(compare(old[task], new[task])):
            lines += [f"{task}:", *(f"  {line}" for line in changes.splitlines())]
    return "\n".join(lines) or "No graph changed."
