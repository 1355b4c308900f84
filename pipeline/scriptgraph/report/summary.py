"""In plain sentences: how people depart from the article, and what a task's user should review."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from scriptgraph.graph.checklist import ANY_ORDER, Section, outline
from scriptgraph.graph.schema import GraphFile
from scriptgraph.procedure.tree import pairs
from scriptgraph.records import Grounding
from scriptgraph.steps.labels import NO_LABEL

_NAMED = 2  # steps in a sentence


def _listed(texts: Sequence[str]) -> str:
    names = [f"“{text if len(text) <= 45 else text[:44].rstrip() + '…'}”" for text in texts[:_NAMED]]
    return ", ".join(names) + f" and {len(texts) - _NAMED} more" if len(texts) > _NAMED else " and ".join(names)


def _sections(part: int | Section) -> Iterator[Section]:
    if isinstance(part, Section):
        yield part
        for inner in part.parts:
            yield from _sections(inner)


def _free(graph: GraphFile) -> set[int]:
    """The steps whose place the videos vary, and that the plan shows in any order."""
    shown = (part.steps for part in _sections(outline(graph)) if part.heading == ANY_ORDER)
    return set(graph.varying) & set().union(*shown)


def _moved_ahead(graph: GraphFile) -> dict[int, int]:
    """The steps that the checklist puts before one that the article has earlier, each with the first such."""
    earlier = np.zeros((len(graph.steps),) * 2, dtype=bool)
    order = graph.article_order
    for section in _sections(outline(graph)):
        parts = [[part] if isinstance(part, int) else part.steps for part in section.parts]
        for first, second in combinations(parts if section.kind == "sequence" else (), 2):
            earlier[np.ix_(first, second)] = True
    line = {step: at for at, one in reversed(list(enumerate(graph.article))) for step in one.steps}
    passed = {step: [other for other in order if line[other] < line[step] and earlier[step, other]] for step in order}
    return {step: others[0] for step, others in passed.items() if others}


def differences(graph: GraphFile) -> list[str | None]:
    """For each line of the article, what the videos make of it; none where their labels are silent on it."""
    ahead = _moved_ahead(graph)
    free = _free(graph)

    def of_step(number: int) -> str:
        step = graph.steps[number]
        if step.dropped:
            return f"left out: {step.dropped}"
        marks = [f"done before {_listed([graph.steps[ahead[number]].text])}"] if number in ahead else []
        marks += ["order varies"] if number in free else []
        marks += {"optional": ["optional"], "unconfirmed": ["not confirmed"], "required": []}[step.status]
        return "; ".join(marks)

    told = (line.dropped or "; ".join(dict.fromkeys(filter(None, map(of_step, line.steps)))) for line in graph.article)
    return [None if words == NO_LABEL else words for words in told]


def summary(graph: GraphFile) -> list[str]:
    steps = [step for step in graph.steps if not step.dropped]
    lines = [f"{len(steps)} step{'s' * (len(steps) != 1)} from {graph.videos} video{'s' * (graph.videos != 1)}."]
    if graph.caveat:
        return lines
    ahead = _moved_ahead(graph)
    free = _free(graph)
    if graph.list_trust is not None and graph.list_trust < 0.5 and not graph.label_order:
        lines.append("The videos do not follow the list, so its order counts for little.")
    elif ahead:
        lines.append(
            f"The plan has {_listed([graph.steps[step].text for step in ahead])} earlier than the article does."
        )
    if varying := [step.text for step in steps if step.id in free]:
        lines.append(f"The order varies for {_listed(varying)}.")
    kept = [step for step in graph.article_order if not graph.steps[step].dropped]
    if len(kept) > 1 and len(lines) == 1:
        is_settled = pairs(graph.followed_plan, "sequence", len(graph.steps))[kept[:-1], kept[1:]].all()
        lines.append("The plan keeps the article's order." if is_settled else "The plan leaves some of the order open.")
    if graph.article and (added := [step.text for step in steps if step.discovered]):
        lines.append(f"The videos add {_listed(added)}.")
    if skipped := [step.text for step in steps if step.status == "optional" and step.status_by == "videos"]:
        lines.append(f"Some videos skip {_listed(skipped)}, or call that optional.")
    if graph.plan_fit and 2 * sum(step.status != "unconfirmed" for step in steps) > len(steps):  # else it is vacuous
        lines.append(f"{graph.plan_fit.plan.paths_allowed:.0%} of the videos keep to a plan made without them.")
    return lines


def to_review(graph: GraphFile, remarks: Sequence[str] = (), lacking: Sequence[str] = ()) -> list[str]:
    steps = [step for step in graph.steps if not step.dropped]
    unconfirmed = sum(step.status == "unconfirmed" for step in steps)
    lines = [graph.caveat, *graph.hazards, *graph.disagreements, *remarks]
    if any(step.discovered for step in steps):
        lines.append("Steps were found in the narration: read them before you rely on them.")
    if 2 * unconfirmed >= len(steps) and not graph.caveat:
        lines.append(f"The videos confirm only {len(steps) - unconfirmed} of {len(steps)} steps.")
    if lacking:
        lines.append(f"Several videos name what the article lacks: {_listed(lacking)}.")
    return list(filter(None, lines))


def why_no_graph(problem: str, has_steps: bool, videos: list[Grounding]) -> str:
    if problem and not has_steps:
        return problem
    reasons = ", ".join(f"{reason} ({count})" for reason, count in Counter(video.dropped for video in videos).items())
    return f"no video could be grounded: {reasons}" if videos else "no video was found for it"
