"""A graph's plan as a Markdown checklist, which reads back as a procedure.

Steps are `[ ]` items, and all that is said of them stands in quotes and tables, which that reading passes over.
"""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from textwrap import indent
from urllib.parse import quote

from scriptgraph.graph.outline import Section, counted, outline, remarks, support
from scriptgraph.graph.schema import NOT_ADVICE, Clip, GraphFile, GraphStep, clock
from scriptgraph.procedure.support import OFFERED
from scriptgraph.procedure.tree import Plan, leaves
from scriptgraph.records import Line
from scriptgraph.steps.labels import NO_LABEL
from scriptgraph.text.clauses import deciding_words
from scriptgraph.text.instructions import is_optional, is_warning
from scriptgraph.text.words import printable


def _plain(text: str) -> str:
    """The text as Markdown that shows just that text."""
    escaped = re.sub(r"[\\`*_\[\]<>&|~#]|^[-+=]", r"\\\g<0>", " ".join(printable(text).split()))
    return re.sub(r"^(\d+)([.)])(?=\s|$)", r"\1\\\2", escaped)


def _link(clip: Clip, folder: Path) -> str:
    """To the moment, from a file in that folder."""
    seconds = int(clip.start or 0)
    name = _plain(clip.video) + ("" if clip.start is None else f" at {clock(seconds)}")
    if not clip.source:
        return name
    if clip.source.startswith(("http://", "https://")):
        address = quote(clip.source, safe=":/?&=%")
        time = f"&t={seconds}s" if address.startswith("https://www.youtube.com/watch?") else f"#t={seconds}s"
    else:
        address = quote(Path(os.path.relpath(clip.source, folder)).as_posix())
        time = f"#t={seconds}"
    return f"[{name}]({address}{'' if clip.start is None else time})"


def _quoted(clip: Clip | None, claim: str, folder: Path) -> str:
    """The words that bear out the claim are bold."""
    if not clip:
        return ""
    deciding = deciding_words(clip.text, claim)
    marked = re.sub(
        r"[^\W_]+", lambda word: f"**{word[0]}**" if word[0].casefold() in deciding else word[0], _plain(clip.text)
    )
    return f"“{marked.replace('** **', ' ')}” ({'read on screen in ' if clip.on_screen else ''}{_link(clip, folder)})"


def _item(part: Plan, graph: GraphFile, folder: Path, option: str) -> str:
    """`option` says which of a choice's options it is, since its heading may be a page away."""
    if isinstance(part, Section):
        return "\n".join([f"{option}{_plain(part.heading)}:", *_items(part, graph, folder)])
    step = graph.steps[leaves(part)[0]]
    suffix = " (optional)" if step.status == "optional" and not is_optional(step.text) else ""
    told = option + _plain(" ".join(remarks(step, graph)))
    if step.clips and step.clips[0].source:
        told += f" Watch: {_link(step.clips[0], folder)}"
    return f"[ ] {_plain(step.text)}{suffix}\n{indent(told.strip(), '> ')}".strip()


def _items(section: Section, graph: GraphFile, folder: Path) -> Iterator[str]:
    for number, part in enumerate(section.parts, 1):
        marker = f"{number}. " if section.kind == "sequence" else "- "
        option = f"**Option {number} of {len(section.parts)}.** " if section.kind == "one_of" else ""
        yield marker + indent(_item(part, graph, folder, option), " " * len(marker)).lstrip()


def _steps(graph: GraphFile, folder: Path) -> Iterator[str]:
    plan = outline(graph)
    whole = plan if isinstance(plan, Section) and plan.kind == "sequence" else Section("sequence", (plan,))
    for part, item in zip(whole.parts, _items(whole, graph, folder)):
        yield from (f"\n> Caution: {_plain(note.text)}\n" for note in graph.advice if note.step in leaves(part))
        yield item


def _table(heading: str, rows: Iterable[tuple[str, str]]) -> list[str]:
    lines = [f"| {_plain(text)} | {cell} |" for text, cell in rows]
    return lines and [f"| {heading} |", "|---|---|", *lines]


def to_checklist(graph: GraphFile, folder: Path = Path()) -> str:
    """For a file in that folder, from which the links to recordings lead."""

    def evidence(step: GraphStep) -> tuple[str, str]:
        against = f"Against it: {_quoted(step.denials[0], step.text, folder)}" if step.denials else ""
        quoted = _quoted(step.clips[0], step.text, folder) if step.clips and not step.clips[0].seen else ""
        return step.text, f"{support(step, graph)} {quoted} {against}".strip()

    steps = [graph.steps[step] for step in leaves(outline(graph))]
    found = (
        " The steps are a draft from their narration, so check each one."
        if all(step.discovered for step in steps)
        else ""
    )
    origin = f"From {counted(graph.videos, 'video')}, automatically.{found} {NOT_ADVICE} {graph.caveat}".strip()
    if not graph.videos:
        origin = "As the list has it. No video has confirmed it."
    warnings = [*graph.notes, *(note.text for note in graph.advice if note.step not in graph.planned)]
    offered = _table("Step | Evidence", (evidence(step) for step in graph.steps if step.dropped == OFFERED))
    lost: list[Line | GraphStep] = [
        line for line in graph.article if line.dropped not in ("", NO_LABEL) and not is_warning(line.text)
    ]
    lost += [step for step in graph.steps if step.dropped and not step.discovered]
    said = [(note.text, _quoted(note.clip, note.text, folder)) for note in (*graph.advice, *graph.needs) if note.clip]
    texts = {step.text for step in steps}
    sections = {
        "What you need": [f"- {_plain(note.text)}" for note in graph.needs],
        "Warnings": [f"- {_plain(text)}" for text in warnings if text not in texts],
        "Steps": list(_steps(graph, folder)),
        "Found in the videos": offered
        and ["The list may lack these. They are no part of the plan until you add them.", "", *offered],
        "Left out of the plan": _table("Step | Why", ((one.text, _plain(one.dropped)) for one in lost)),
        "Where the videos disagree": [f"{_plain(note)}\n" for note in graph.disagreements],
        "Evidence": _table("Step | In the videos", [*map(evidence, steps), *said]) if graph.videos else [],
    }
    filled = ("\n".join([f"## {heading}", "", *lines, ""]) for heading, lines in sections.items() if lines)
    return re.sub("\n{3,}", "\n\n", "\n".join([f"# {_plain(graph.task)}", "", origin, "", *filled]))
