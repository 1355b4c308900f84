"""What readers are told of a plan: its sections, and the sentences on each step. Every view takes them from here."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from scriptgraph.graph.schema import GraphFile, GraphStep
from scriptgraph.procedure.tree import Group, Plan, leaves, pairs
from scriptgraph.text.amounts import in_digits
from scriptgraph.text.durations import lasting
from scriptgraph.text.instructions import either_or

ANY_ORDER = "In any order"
_MAX_NAMED = 2  # steps in a sentence


@dataclass(frozen=True)
class Section(Group):
    """A group of the plan as it is shown. Its parts are steps and sections."""

    heading: str = ""


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def named(steps: Sequence[int], graph: GraphFile) -> str:
    """The first few in quotation marks, and the number of the others."""
    names = [f"“{graph.steps[step].text}”" for step in steps[:_MAX_NAMED]]
    return ", ".join(names) + f" and {len(steps) - _MAX_NAMED} more" if steps[_MAX_NAMED:] else " and ".join(names)


def _choice_heading(choice: Group, graph: GraphFile) -> str:
    rivals = pairs(choice, "one_of", len(graph.steps))
    if any(rivals[pair] for pair in graph.conflicts):
        return "Only one of these, since some must never be combined"
    settled = (*graph.alternatives, *either_or(graph.texts))
    is_settled = any(rivals[pair] for pair in settled) or rivals[list(chain(*graph.methods))].any()
    return "One of these" if is_settled else "Probably one of these, though the videos do not settle it"


def _outside_choices(part: Plan) -> Iterator[Plan]:
    if isinstance(part, Group) and part.kind != "one_of":
        for inner in part.parts:
            yield from _outside_choices(inner)
    else:
        yield part


def _outline(part: Plan, graph: GraphFile) -> Plan:
    if not isinstance(part, Group):
        return part
    steps = leaves(part)
    parts = list(part.parts)
    if part.kind != "any_order":
        heading = "In this order" if part.kind == "sequence" else _choice_heading(part, graph)
    elif 2 * len(set(steps) & {*graph.varying, *graph.freed}) > len(steps):
        heading = ANY_ORDER
        parts = parts if graph.label_order else sorted(parts, key=leaves)  # as the list has them
    else:  # Weak evidence makes runs within runs that nobody could follow, so they are written out in a row.
        settled = max(map(leaves, parts), key=len)
        loose = [step for step in steps if step not in settled]
        heading = f"Probably in this order. The videos do not settle the place of {named(loose, graph)}"
        order = graph.likeliest_order or steps
        parts = sorted(_outside_choices(part), key=lambda inner: order.index(leaves(inner)[0]))
    return Section(part.kind, tuple(_outline(inner, graph) for inner in parts), heading)


def outline(graph: GraphFile) -> Plan:
    """A step's id, or a `Section`."""
    return _outline(graph.followed_plan, graph)


def support(step: GraphStep, graph: GraphFile) -> str:
    """The counts behind a step's status."""
    how = "Seen" if graph.label_order or any(other.could_show for other in graph.steps) else "Said"
    facts = [f"{how} in {step.videos - step.seen} of {counted(graph.videos, 'video')}"]
    if step.seen:
        facts.append(f"seen in the pictures of {step.seen} more")
    if step.hedged:
        facts.append(f"called optional in {step.hedged}")
    if step.denied:
        facts.append(f"skipped or advised against in {step.denied}")
    if step.left_out and step.status != "required":
        facts.append(f"missing from {step.left_out} of the {step.could_show} labelled videos that could have shown it")
    return "; ".join(facts) + "."


def stated_time(step: GraphStep) -> tuple[float, float, str] | None:
    """The least and the most seconds, and the words that give them: the step's own, or else a narrator's."""
    if step.stated_seconds:
        return *step.stated_seconds, step.text
    return (time.low, time.high, time.clip.text) if (time := step.spoken_seconds) else None


def remarks(step: GraphStep, graph: GraphFile) -> Iterator[str]:
    """What somebody who does the step should know beside its words. Evidence is no part of it."""
    if rivals := [f"“{graph.steps[a + b - step.id].text}”" for a, b in graph.conflicts if step.id in (a, b)]:
        yield f"Only instead of, and never together with, {' or '.join(rivals)}."
    if amounts := [
        note.text for note in graph.amounts if note.step == step.id and note.text not in in_digits(step.text)
    ]:
        yield f"Videos give: {'; '.join(amounts)}."
    elif (time := step.spoken_seconds) and not step.stated_seconds:
        yield f"Time, by {counted(time.videos, 'video')}: {lasting(time.low, time.high, time.clip.text)}."
    if step.detail:
        yield f"The article's nearest line, matched automatically: {step.detail}."
