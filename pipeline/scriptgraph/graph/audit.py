"""Did this person do it right? One video's words, against what a graph asks."""

from dataclasses import dataclass
from typing import Literal

from scriptgraph.graph.queries import Rules
from scriptgraph.procedure.relations import done_twice
from scriptgraph.records import Denial, Grounding, Mention, Pair

Hearing = Literal["heard", "denied", "unheard"]


@dataclass(frozen=True, slots=True)
class AuditedStep:
    """An `unheard` step may still have been done. It has no quote, and a transcript without times gives no times."""

    step: int
    verdict: Hearing
    start: float | None
    end: float | None
    text: str | None


@dataclass(frozen=True, slots=True)
class Audit:
    """A video is `ok` if nothing is missing, misordered or conflicting, as `Graph.check` has those."""

    video_id: str
    steps: tuple[AuditedStep, ...]  # in the order of their ids, without the dropped ones
    misordered: tuple[Pair, ...]  # (the step that has to come first, the one that was heard first)
    missing: tuple[int, ...]  # denied or unheard, and neither optional nor part of a method that was not taken
    conflicting: tuple[Pair, ...]
    ok: bool
    problem: str = ""  # why the video could not be read, if it could not
    on_screen: bool = False  # its words were read from the picture


def audit_video(video: Grounding, rules: Rules) -> Audit:
    """Only what is heard counts: a step that is inferred from those around it is unheard."""
    heard = {mention.step: mention for mention in reversed(video.mentions) if mention.heard}
    denied = {denial.step: denial for denial in video.denials}

    def audited(step: int) -> AuditedStep:
        moment: Mention | Denial | None = heard.get(step) or denied.get(step)
        if moment is None:
            return AuditedStep(step, "unheard", None, None, None)
        start, end = (moment.start, moment.end) if video.timed else (None, None)
        return AuditedStep(step, "heard" if step in heard else "denied", start, end, moment.text)

    path = tuple(step for step in video.path if step in rules.order)
    # Steps that are said in one breath have no order.
    misordered = tuple((a, b) for a, b in rules.misordered(path) if not video.timed or heard[a].start > heard[b].start)
    # A warning that stands among the steps, such as "Never touch the blade", is nothing to be heard doing.
    missing = tuple(step for step in rules.needed(path) if rules.graph.steps[step].text not in rules.graph.notes)
    conflicting = tuple(rules.conflicting(path))
    ok = bool(path) and not (misordered or missing or conflicting)
    steps = tuple(map(audited, sorted(rules.order)))
    return Audit(video.video_id, steps, misordered, missing, conflicting, ok, video.dropped, video.on_screen)


def departures(video: Grounding, rules: Rules) -> dict[str, object]:
    """The audit, under the names that `ground --workspace` gives it."""
    audit = audit_video(video, rules)
    return {
        "skipped": list(audit.missing),
        "denied": [step.step for step in audit.steps if step.verdict == "denied"],
        "swapped": list(map(list, audit.misordered)),
        "repeated": sorted(done_twice(video)),
    }
