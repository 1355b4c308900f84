"""In plain sentences: how the plan departs from the list, and what a task's user should review.

Each sentence is read from the stored graph, and says of the videos only what its counts show.
"""

from collections import Counter
from collections.abc import Sequence

from scriptgraph.graph.outline import counted, named
from scriptgraph.graph.schema import GraphFile
from scriptgraph.paths import listed_order
from scriptgraph.procedure.precedence import misplaced
from scriptgraph.procedure.support import OFFERED
from scriptgraph.procedure.tree import pairs
from scriptgraph.records import Grounding, Pair
from scriptgraph.steps.labels import NO_LABEL


def _moves(graph: GraphFile) -> list[Pair]:
    """For each step that has moved, a pair that the plan has this way round and the list the other."""
    size = len(graph.steps)
    listed = listed_order(filter(None, [graph.article_order]), size) < 0
    return misplaced(pairs(graph.followed_plan, "sequence", size) & listed, graph.planned)


def differences(graph: GraphFile) -> list[str | None]:
    """For each line of the article, what the plan makes of it; none where the videos' labels are silent on it."""
    moves = _moves(graph)

    def of_step(number: int) -> str:
        step = graph.steps[number]
        if step.dropped:
            return f"left out of the plan: {step.dropped}"
        marks = [f"the plan has it before {named([b], graph)}" for a, b in moves if a == number]
        marks += ["order varies"] if number in graph.varying else []
        marks += {"optional": ["optional"], "unconfirmed": ["not confirmed"], "required": []}[step.status]
        return "; ".join(marks)

    told = (line.dropped or "; ".join(dict.fromkeys(filter(None, map(of_step, line.steps)))) for line in graph.article)
    return [None if words == NO_LABEL else words for words in told]


def summary(graph: GraphFile) -> list[str]:
    """The sentences that head a graph."""
    steps = graph.planned
    lines = [f"{counted(len(steps), 'step')} from {counted(graph.videos, 'video')}."]
    moves = _moves(graph)
    if moves and (graph.list_trust or 0) < 0.5 and not graph.label_order:
        lines.append("The videos do not follow the list, so its order counts for little.")
    else:
        lines += [f"Unlike the list, the plan has {named([a], graph)} before {named([b], graph)}." for a, b in moves]
    if graph.article_order and not moves:
        lines.append("The plan reverses nothing in the list.")
    skipped = [relation.steps[0] for relation in graph.relations if relation.kind == "optional"]
    sentences = {
        "The order varies for {}.": graph.varying,
        "Some videos skip {}, or call that optional.": skipped,
        "Found in the videos, and not in the plan: {}.": [step.id for step in graph.steps if step.dropped == OFFERED],
    }
    lines += [sentence.format(named(own, graph)) for sentence, own in sentences.items() if own]
    if graph.pictures:
        lines.append(graph.pictures.note)
    return lines


def to_review(graph: GraphFile, remarks: Sequence[str] = (), lacking: Sequence[str] = ()) -> list[str]:
    steps = [step for step in graph.steps if not step.dropped]
    confirmed = sum(step.status != "unconfirmed" for step in steps)
    lines = [graph.caveat, *graph.hazards, *graph.disagreements, *remarks]
    if not graph.article and any(step.discovered for step in steps):
        lines.append("Steps were found in the narration: read them before you rely on them.")
    if 2 * confirmed <= len(steps) and not graph.caveat:
        lines.append(f"Only {confirmed} of {len(steps)} steps are confirmed.")
    if lacking:
        lines.append(f"Several videos name what the article lacks: {'; '.join(lacking)}.")
    return list(filter(None, lines))


def why_no_graph(problem: str, has_steps: bool, videos: list[Grounding]) -> str:
    if problem and not has_steps:
        return problem
    reasons = ", ".join(f"{reason} ({count})" for reason, count in Counter(video.dropped for video in videos).items())
    return f"no video could be grounded: {reasons}" if videos else "no video was found for it"
