"""A graph's plan as a Markdown checklist, which `sources/markdown.py` reads back."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from textwrap import indent

from scriptgraph.graph.schema import GraphFile, GraphStep
from scriptgraph.procedure.tree import Group, PartKind, Plan, groups, leaves
from scriptgraph.records import Pair
from scriptgraph.text.instructions import is_optional

_UNSETTLED = "The videos do not settle the order of these; this is the likeliest"
_UNPLACED = "The videos do not settle where each of these comes among the others"


@dataclass(frozen=True, slots=True)
class Section:
    kind: PartKind
    heading: str
    parts: "tuple[int | Section, ...]"


def _choice_heading(choice: Group, graph: GraphFile) -> str:
    branch = {step: number for number, inner in enumerate(choice.parts) for step in leaves(inner)}

    def across(claims: Sequence[Pair]) -> bool:
        return any(a in branch and b in branch and branch[a] != branch[b] for a, b in claims)

    if across(graph.conflicts):
        return "Only one of these, since some must never be combined"
    return "One of these" if across(graph.alternatives) else "Probably one of these, though the videos do not settle it"


def _outline(part: Plan, graph: GraphFile, is_whole: bool = False) -> int | Section:
    if not isinstance(part, Group):
        return part
    steps, nested = leaves(part), list(groups(part))[1:]
    parts = [_outline(inner, graph) for inner in part.parts]
    if part.kind != "any_order":
        heading = "In this order" if part.kind == "sequence" else _choice_heading(part, graph)
    elif 2 * len(set(steps) & set(graph.varying)) > len(steps):
        heading = "In any order"
    elif nested and (is_whole or any(inner.kind == "one_of" for inner in nested)):
        heading, parts = _UNPLACED, sorted(parts, key=lambda inner: isinstance(inner, int))
    else:  # Weak evidence makes runs within runs that nobody could follow, so they are written out in a row.
        heading, parts = _UNSETTLED, [step for step in graph.likeliest_order or steps if step in steps]
    return Section(part.kind, heading, tuple(parts))


def outline(graph: GraphFile) -> int | Section:
    return _outline(graph.followed_plan, graph, is_whole=True)


def support(step: GraphStep, graph: GraphFile) -> str:
    """The counts behind a step's status."""
    how = "seen" if graph.label_order or any(other.could_show for other in graph.steps) else "heard"
    seen = f"{how} in {step.videos} of {graph.videos} videos" if step.videos else "no video was heard to say it"
    facts = [f"Not confirmed: {seen}" if step.status == "unconfirmed" and not graph.caveat else seen.capitalize()]
    facts += [f"called optional in {step.hedged}"] * bool(step.hedged)
    facts += [f"skipped or advised against in {step.denied}"] * bool(step.denied)
    if step.left_out and step.status != "required":
        facts.append(f"missing from {step.left_out} of the {step.could_show} labelled videos that could have shown it")
    return "; ".join(facts) + "."


def _plain(text: str) -> str:
    """The text as Markdown that shows just that text."""
    escaped = re.sub(r"[\\`*_\[\]<>&|~#]|^[-+=]", r"\\\g<0>", " ".join(text.split()))
    return re.sub(r"^(\d+)([.)])(?=\s|$)", r"\1\\\2", escaped)


def _item(part: int | Section, graph: GraphFile) -> str:
    if isinstance(part, Section):
        return "\n".join([f"{part.heading}:", *_items(part, graph)])
    step = graph.steps[part]
    suffix = " (optional)" if step.status == "optional" and not is_optional(step.text) else ""
    rivals = [graph.steps[a + b - part].text for a, b in graph.conflicts if part in (a, b)]
    remarks = [support(step, graph), step.detail and f"The article: {step.detail}."]
    remarks += [f"Not together with: {'; '.join(rivals)}."] if rivals else []
    return "\n".join([f"[ ] {_plain(step.text)}{suffix}", *(f"> {_plain(line)}" for line in remarks if line)])


def _items(part: Section, graph: GraphFile) -> Iterator[str]:
    for number, inner in enumerate(part.parts, 1):
        marker = f"{number}. " if part.kind == "sequence" else "- "
        yield marker + indent(_item(inner, graph), " " * len(marker)).lstrip()


def to_checklist(graph: GraphFile) -> str:
    plan = outline(graph)
    whole = plan if isinstance(plan, Section) and plan.kind == "sequence" else Section("sequence", "", (plan,))
    found = " The steps were found in their narration." if any(step.discovered for step in graph.steps) else ""
    origin = f"From {graph.videos} videos, automatically.{found} {graph.caveat}".strip()
    lines = [f"# {_plain(graph.task)}", "", origin, ""]
    if warnings := [note for note in graph.notes if note not in (step.text for step in graph.steps)]:
        lines += ["## Warnings", "", *(f"- {_plain(note)}" for note in warnings), ""]
    if graph.disagreements:
        lines += ["## Notes", "", *(f"- {_plain(note)}" for note in graph.disagreements), ""]
    lines += ["## Steps", "", *_items(whole, graph), ""]
    if dropped := [step for step in graph.steps if step.dropped]:
        lines += ["## Left out of the article", "", "| Step | Why |", "|---|---|"]
        lines += [*(f"| {_plain(step.text)} | {step.dropped} |" for step in dropped), ""]
    return "\n".join(lines)
