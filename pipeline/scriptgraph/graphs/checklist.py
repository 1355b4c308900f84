"""A graph's plan as a Markdown checklist, which `sources/markdown.py` reads back."""

import re
from collections.abc import Iterator
from textwrap import indent

from scriptgraph.core.wording import is_optional
from scriptgraph.graphs.schema import GraphFile, GraphStep
from scriptgraph.plans.tree import Group, Plan, leaves


def _plain(text: str) -> str:
    """The text as Markdown that shows just that text."""
    return re.sub(r"[\\`*_\[\]<>&|~#]|^[-+=]|(?<=\d)[.)](?=\s|$)", r"\\\g<0>", " ".join(text.split()))


def heading(part: Group, graph: GraphFile) -> str:
    if part.kind != "one_of":
        return "In this order" if part.kind == "sequence" else "In any order"
    observed = any(set(pair) <= set(leaves(part)) for pair in graph.alternatives)
    return "One of these" if observed else "Probably one of these, though the videos do not settle it"


def caution(step: GraphStep, graph: GraphFile) -> str:
    """What a reader should know of a step that the videos leave open."""
    if step.status != "unconfirmed" or (graph.caveat and step.videos):
        return ""
    return (
        f"Not confirmed: seen in {step.videos} of {graph.videos} videos."
        if step.videos
        else "Not confirmed: no video was heard to speak of it."
    )


def _item(part: Plan, graph: GraphFile) -> str:
    if isinstance(part, Group):
        return "\n".join([f"{heading(part, graph)}:", *_items(part, graph)])
    step = graph.steps[part]
    suffix = " (optional)" if step.status == "optional" and not is_optional(step.text) else ""
    rivals = [graph.steps[a + b - part].text for a, b in graph.conflicts if part in (a, b)]
    remarks = [caution(step, graph), step.detail and f"The article: {step.detail}."]
    remarks += [f"Not together with: {'; '.join(rivals)}."] if rivals else []
    return "\n".join([f"[ ] {_plain(step.text)}{suffix}", *(f"> {_plain(line)}" for line in remarks if line)])


def _items(part: Group, graph: GraphFile) -> Iterator[str]:
    for number, inner in enumerate(part.parts, 1):
        marker = f"{number}. " if part.kind == "sequence" else "- "
        yield marker + indent(_item(inner, graph), " " * len(marker)).lstrip()


def to_checklist(graph: GraphFile) -> str:
    plan = graph.followed_plan
    whole = plan if isinstance(plan, Group) and plan.kind == "sequence" else Group("sequence", (plan,))
    found = " The steps were found in their narration." if any(step.discovered for step in graph.steps) else ""
    lines = [
        f"# {_plain(graph.task)}",
        "",
        f"From {graph.videos} videos, automatically.{found} {graph.caveat}".strip(),
        "",
    ]
    if warnings := [note for note in graph.notes if note not in (step.text for step in graph.steps)]:
        lines += ["## Warnings", "", *(f"- {_plain(note)}" for note in warnings), ""]
    lines += ["## Steps", "", *_items(whole, graph), ""]
    if dropped := [step for step in graph.steps if step.dropped]:
        lines += ["## Left out of the article", "", "| Step | Why |", "|---|---|"]
        lines += [*(f"| {_plain(step.text)} | {step.dropped} |" for step in dropped), ""]
    return "\n".join(lines)
