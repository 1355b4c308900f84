"""What has changed between two versions of a graph."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product

from more_itertools import always_iterable

from scriptgraph.graph.schema import GraphFile, GraphStep
from scriptgraph.text.words import negated, stems

_SAME_STEP = 0.75  # of the shorter wording's words are in the other


@dataclass(frozen=True, slots=True)
class Changes:
    """Lines such as `optional: Add sugar`. They name each step in its newer words."""

    added: tuple[str, ...]
    removed: tuple[str, ...]
    reweighted: tuple[str, ...]  # edges whose weight moved by 0.05 or more
    reworded: tuple[tuple[str, str], ...] = ()  # each step's old words, and its new ones

    def __str__(self) -> str:
        reworded = [f"reworded: {old} => {new}" for old, new in self.reworded]
        marked = (("~", reworded), ("+", self.added), ("-", self.removed), ("~", self.reweighted))
        return "\n".join(f"{mark} {line}" for mark, lines in marked for line in lines)


def _counterparts(old: GraphFile, new: GraphFile) -> dict[int, int]:
    """Each old step's new id: by its key, by its words or, where an author has edited it, by most of its words."""
    said = cache(stems)

    def likeness(pair: tuple[GraphStep, GraphStep]) -> float:
        a, b = pair
        if a.key == b.key != "":
            return 3
        shared = len(said(a.text) & said(b.text)) / max(min(len(said(a.text)), len(said(b.text))), 2)
        return 2 if a.text == b.text else shared and shared * (negated(a.text) == negated(b.text))

    found: dict[int, int] = {}
    alike = (pair for pair in product(old.steps, new.steps) if likeness(pair) >= _SAME_STEP)
    for a, b in sorted(alike, key=likeness, reverse=True):
        if b.id not in found.values():
            found.setdefault(a.id, b.id)
    return found


def _facts(graph: GraphFile, texts: Sequence[str]) -> dict[str, float]:
    def text(node: int | str) -> str:
        return texts[node] if isinstance(node, int) else node

    steps = graph.drawn if graph.plan is None else sorted(graph.planned)
    facts = {f"step: {text(step)}": 0.0 for step in steps}
    facts |= {f"edge: {text(edge.source)} -> {text(edge.target)}": edge.weight for edge in graph.edges}
    for kind in ("optional", "repeatable", "interchangeable", "alternatives"):
        claims = (sorted(map(text, always_iterable(claim))) for claim in getattr(graph, kind))
        facts |= {f"{kind}: {' | '.join(claim)}": 0.0 for claim in claims}
    return facts | {f"requires: {text(a)} -> {text(b)}": 0.0 for a, b in graph.requires}


def compare(old: GraphFile, new: GraphFile) -> Changes:
    texts = new.texts
    same = _counterparts(old, new)
    in_new_words = [texts[same[step.id]] if step.id in same else step.text for step in old.steps]
    before = _facts(old, in_new_words)
    after = _facts(new, texts)
    moved = [fact for fact in after if fact in before and abs(after[fact] - before[fact]) >= 0.05]
    return Changes(
        tuple(fact for fact in after if fact not in before),
        tuple(fact for fact in before if fact not in after),
        tuple(f"{fact} ({before[fact]:.2f} to {after[fact]:.2f})" for fact in moved),
        tuple((step.text, text) for step, text in zip(old.steps, in_new_words) if step.text != text),
    )


def changes_in_words(old: dict[str, GraphFile], new: dict[str, GraphFile]) -> str:
    lines = []
    for task in sorted(old | new):
        if task not in old or task not in new:
            lines.append(f"{task}: {'new graph' if task in new else 'graph removed'}")
        elif changes := str(compare(old[task], new[task])):
            lines += [f"{task}:", *(f"  {line}" for line in changes.splitlines())]
    return "\n".join(lines) or "No graph changed."
