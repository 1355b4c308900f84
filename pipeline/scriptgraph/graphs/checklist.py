"""A graph's plan as a Markdown checklist, which `sources/markdown.py` reads back."""

import re
from collections.abc import Iterator
from textwrap import indent

from scriptgraph.core.wording import is_optional
from scriptgraph.graphs.outline import Section, outline, support
from scriptgraph.graphs.schema import GraphFile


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
    lines = [
        f"# {_plain(graph.task)}",
        "",
        f"From {graph.videos} videos, automatically.{found} {graph.caveat}".strip(),
        "",
    ]
    if warnings := [note for note in graph.notes if note not in (step.text for step in graph.steps)]:
        lines += ["## Warnings", "", *(f"- {_plain(note)}" for note in warnings), ""]
    if graph.disagreements:
        lines += ["## Notes", "", *(f"- {_plain(note)}" for note in graph.disagreements), ""]
    lines += ["## Steps", "", *_items(whole, graph), ""]
    if dropped := [step for step in graph.steps if step.dropped]:
        lines += ["## Left out of the article", "", "| Step | Why |", "|---|---|"]
        lines += [*(f"| {_plain(step.text)} | {step.dropped} |" for step in dropped), ""]
    return "\n".join(lines)
