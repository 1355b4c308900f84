"""What has changed between two versions of a graph."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from scriptgraph.graph.schema import GraphFile
from scriptgraph.prediction.edges import Node
from scriptgraph.procedure.tree import leaves
from scriptgraph.steps.names import names_of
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


def _likeness(old: str, new: str) -> float:
    ours = stems(old)
    theirs = stems(new)
    return len(ours & theirs) / max(min(len(ours), len(theirs)), 2) * (negated(old) == negated(new))


def _counterparts(old: GraphFile, new: GraphFile) -> dict[int, int]:
    """Each old step's new id: by its key, by its words or, where an author has edited it, by most of its words."""
    found: dict[int, int] = {}
    keys = ([step.key for step in graph.steps] for graph in (old, new))
    for before, after in (keys, (names_of(step.text for step in graph.steps) for graph in (old, new))):
        taken = set(found.values())
        free = {name: step for step, name in enumerate(after) if name and step not in taken}
        found |= {step: free[name] for step, name in enumerate(before) if name in free and step not in found}
    lost = [one for one in old.steps if one.id not in found]
    fresh = [one for one in new.steps if one.id not in found.values()]
    alike = [(_likeness(a.text, b.text), a.id, b.id) for a, b in product(lost, fresh)]
    for likeness, a, b in sorted(alike, key=lambda one: -one[0]):
        if likeness >= _SAME_STEP and a not in found and b not in found.values():
            found[a] = b
    return found


def _facts(graph: GraphFile, texts: Sequence[str]) -> dict[str, float]:
    def text(node: Node) -> str:
        return texts[node] if isinstance(node, int) else node

    steps = graph.drawn if graph.plan is None else sorted(leaves(graph.followed_plan))
    facts = {f"step: {text(step)}": 0.0 for step in steps}
    facts |= {f"edge: {text(edge.source)} -> {text(edge.target)}": edge.weight for edge in graph.edges}
    for kind in ("optional", "repeatable"):
        facts |= {f"{kind}: {text(step)}": 0.0 for step in getattr(graph, kind)}
    for kind in ("interchangeable", "alternatives"):
        facts |= {f"{kind}: {' | '.join(sorted(map(text, pair)))}": 0.0 for pair in getattr(graph, kind)}
    return facts | {f"requires: {text(a)} -> {text(b)}": 0.0 for a, b in graph.requires}


def compare(old: GraphFile, new: GraphFile) -> Changes:
    texts = [step.text for step in new.steps]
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
