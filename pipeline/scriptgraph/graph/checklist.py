"""A graph's plan as a Markdown checklist, which `sources/markdown.py` reads back."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, cycle
from pathlib import Path
from string import ascii_uppercase
from textwrap import indent
from urllib.parse import quote

from scriptgraph.graph.schema import NOT_ADVICE, Clip, GraphFile, GraphStep, clock
from scriptgraph.procedure.tree import Group, PartKind, Plan, groups, leaves
from scriptgraph.records import Pair
from scriptgraph.text.instructions import is_optional
from scriptgraph.text.words import printable

ANY_ORDER = "In any order"
_UNSETTLED = "The videos do not settle the order of these; this is the likeliest"
_UNPLACED = "The videos do not settle where each of these comes among the others"
_UNITS = ((86_400, "day"), (3600, "hour"), (60, "minute"), (1, "second"))


@dataclass(frozen=True, slots=True)
class Section:
    kind: PartKind
    heading: str
    parts: "tuple[int | Section, ...]"

    @property
    def steps(self) -> list[int]:
        return [step for part in self.parts for step in ([part] if isinstance(part, int) else part.steps)]


def _choice_heading(choice: Group, graph: GraphFile) -> str:
    branch = {step: number for number, inner in enumerate(choice.parts) for step in leaves(inner)}

    def across(claims: Sequence[Pair]) -> bool:
        return any(a in branch and b in branch and branch[a] != branch[b] for a, b in claims)

    kept = list(filter(None, ([step for step in method if step in branch] for method in graph.methods)))
    if across(graph.conflicts):
        return "Only one of these, since some must never be combined"
    if across([(one[0], other[0]) for one, other in combinations(kept, 2)]):
        return "One of the article's methods"
    return "One of these" if across(graph.alternatives) else "Probably one of these, though the videos do not settle it"


def _outline(part: Plan, graph: GraphFile, is_whole: bool = False) -> int | Section:
    if not isinstance(part, Group):
        return part
    steps = leaves(part)
    nested = list(groups(part))[1:]
    parts = [_outline(inner, graph) for inner in part.parts]
    if part.kind != "any_order":
        heading = "In this order" if part.kind == "sequence" else _choice_heading(part, graph)
    elif 2 * len(set(steps) & set(graph.varying)) > len(steps):
        heading = ANY_ORDER
    elif nested and (is_whole or any(inner.kind == "one_of" for inner in nested)):
        heading = _UNPLACED
        parts = sorted(parts, key=lambda inner: isinstance(inner, int))
    else:  # Weak evidence makes runs within runs that nobody could follow, so they are written out in a row.
        heading = _UNSETTLED
        parts = [step for step in graph.likeliest_order or steps if step in steps]
    return Section(part.kind, heading, tuple(parts))


def outline(graph: GraphFile) -> int | Section:
    return _outline(graph.followed_plan, graph, is_whole=True)


def support(step: GraphStep, graph: GraphFile) -> str:
    """The counts behind a step's status."""
    how = "seen" if graph.label_order or any(other.could_show for other in graph.steps) else "said"
    seen = f"{how} in {step.videos} of {graph.videos} videos" if step.videos else "no video was heard to say it"
    facts = [f"Not confirmed: {seen}" if step.status == "unconfirmed" and not graph.caveat else seen.capitalize()]
    facts += [f"called optional in {step.hedged}"] * bool(step.hedged)
    facts += [f"skipped or advised against in {step.denied}"] * bool(step.denied)
    if step.left_out and step.status != "required":
        facts.append(f"missing from {step.left_out} of the {step.could_show} labelled videos that could have shown it")
    return "; ".join(facts) + "."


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


def _quoted(clip: Clip, folder: Path) -> str:
    return f"“{_plain(clip.text)}” ({'read on screen in ' * clip.on_screen}{_link(clip, folder)})"


def lasting(low: float, high: float) -> str:
    size, unit = next((pair for pair in _UNITS if low >= pair[0] and low % (pair[0] / 2) == 0), _UNITS[-1])
    amounts = dict.fromkeys(f"{round(seconds / size, 1):g}" for seconds in (low, high))
    return f"{' to '.join(amounts)} {unit}{'s' * (high != size)}"


def _videos(count: int) -> str:
    return f"{count} video{'s' * (count != 1)}"


def _remarks(step: GraphStep, graph: GraphFile, folder: Path) -> Iterator[str]:
    yield "**Found in the videos**, not in the list. " * (step.discovered and bool(graph.article)) + support(
        step, graph
    )
    if best := step.quote or next(iter(step.clips), None):
        yield "Perhaps: " * (not best.is_sure) + _quoted(best, folder)
    if time := step.spoken_seconds:
        told = f"Time, by {_videos(time.videos)}: {lasting(time.low, time.high)}."
        yield told if best and best.text == time.clip.text else f"{told} {_quoted(time.clip, folder)}"
    if step.denials:
        yield f"Against it: {_quoted(step.denials[0], folder)}"
    if step.detail:
        yield _plain(f"The article's nearest line, matched automatically: {step.detail}.")
    rivals = (graph.steps[a + b - step.id].text for a, b in graph.conflicts if step.id in (a, b))
    if named := "; ".join(rivals):
        yield _plain(f"Not together with: {named}.")


def _item(part: int | Section, graph: GraphFile, folder: Path, method: str = "") -> str:
    if isinstance(part, int):
        step = graph.steps[part]
        suffix = " (optional)" if step.status == "optional" and not is_optional(step.text) else ""
        remarks = "  \n".join(f"> {line}" for line in _remarks(step, graph, folder))  # two spaces break a line
        return f"[ ] {_plain(step.text)}{suffix}\n{remarks}"
    lines = [f"**Method {method}.** {part.heading}:" if method else f"{part.heading}:"]
    sources = {graph.steps[step].article for step in part.steps} - {""}
    if method and len(sources) == 1 and len({step.article for step in graph.steps} - {""}) > 1:
        lines.append(f"> From {_plain(*sources)}")
    return "\n".join([*lines, *_items(part, graph, folder)])


def _items(part: Section, graph: GraphFile, folder: Path) -> Iterator[str]:
    letters = cycle(ascii_uppercase)
    for number, inner in enumerate(part.parts, 1):
        marker = f"{number}. " if part.kind == "sequence" else "- "
        method = next(letters) if part.kind == "one_of" and isinstance(inner, Section) else ""
        yield marker + indent(_item(inner, graph, folder, method), " " * len(marker)).lstrip()


def to_checklist(graph: GraphFile, folder: Path = Path()) -> str:
    """For a file in that folder, from which the links to recordings lead."""
    plan = outline(graph)
    texts = {step.text for step in graph.steps if not step.dropped}
    whole = plan if isinstance(plan, Section) and plan.kind == "sequence" else Section("sequence", "", (plan,))
    found = " The steps were found in their narration." if all(step.discovered for step in graph.steps) else ""
    origin = f"From {_videos(graph.videos)}, automatically.{found} {NOT_ADVICE} {graph.caveat}".strip()
    dropped = [step for step in graph.steps if step.dropped and not step.discovered]
    table = ["| Step | Why |", "|---|---|", *(f"| {_plain(step.text)} | {_plain(step.dropped)} |" for step in dropped)]
    advice = [f"- {_plain(one.text)}, in {_videos(one.videos)}: {_quoted(one.clip, folder)}" for one in graph.advice]
    sections = {
        "Warnings": [f"- {_plain(note)}" for note in graph.notes if note not in texts],
        "What narrators advise against": advice,
        "Notes": [f"- {_plain(note)}" for note in graph.disagreements],
        "Steps": list(_items(whole, graph, folder)),
        "Left out of the article": table if dropped else [],
    }
    filled = ("\n".join([f"## {heading}", "", *lines, ""]) for heading, lines in sections.items() if lines)
    return "\n".join([f"# {_plain(graph.task)}", "", origin, "", *filled])
