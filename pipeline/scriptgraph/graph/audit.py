"""Did this person do it right? One video's words, against what a graph asks."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from scriptgraph.graph.moments import clip_of
from scriptgraph.graph.queries import Rules
from scriptgraph.graph.schema import Clip
from scriptgraph.procedure.relations import done_twice
from scriptgraph.records import Denial, Grounding, Mention, Pair

Hearing = Literal["heard", "seen", "denied", "unheard"]
DONE = ("heard", "seen")
_SURE_DENIAL = 0.5
_NEARLY_AS_SURE = 0.85  # of the chance of a step's surest words. Others do not tell when it was done.
_SAME_BREATH_SECONDS = 8  # words that follow so soon neither do a step again nor put a denial right


@dataclass(frozen=True, slots=True)
class AuditedStep:
    """An `unheard` step may still have been done. It has no quote, and a transcript without times gives no times."""

    step: int
    verdict: Hearing
    start: float | None = None
    end: float | None = None
    text: str | None = None
    chance: float | None = None  # that the words bear the verdict out or, if it is `unsure`, that they do the step
    reason: str = ""  # what is wrong with a step that was done wrongly
    unsure: Clip | None = None  # of an unheard step: the words that may do it, or that cast doubt on it


@dataclass(frozen=True, slots=True)
class Audit:
    """A video is `ok` if nothing is missing, misordered or conflicting, as `Graph.check` has those."""

    video_id: str
    steps: tuple[AuditedStep, ...]  # in the order of their ids, without the dropped ones
    misordered: tuple[Pair, ...]  # for each misplaced step: (the step that has to come first, the one that did)
    missing: tuple[int, ...]  # denied or unheard, and neither optional nor part of a method that was not taken
    conflicting: tuple[Pair, ...]
    ok: bool
    problem: str = ""  # why the video could not be read, if it could not
    on_screen: bool = False  # its words were read from the picture


def _sureness(moment: Mention | Denial) -> float:
    return moment.chance or 1


def _quoting(step: int, verdict: Hearing, clip: Clip, reason: str = "") -> AuditedStep:
    return AuditedStep(step, verdict, clip.start, clip.end, clip.text, clip.chance, reason)


def _audited(video: Grounding, step: int, since: float) -> tuple[AuditedStep, float]:
    """With its time. A step that is said twice counts at its first time from `since` on, if it has one."""
    said = [one for one in video.mentions if one.step == step and one.heard]
    maybe = [one for one in (*said, *video.candidates) if one.step == step]
    chance = max(map(_sureness, maybe), default=0)
    put_right_by = max((one.start for one in said), default=0) - _SAME_BREATH_SECONDS
    denials = [
        one for one in video.denials if one.step == step and one.start >= put_right_by and one.chance >= _SURE_DENIAL
    ]
    if said and not denials:
        surest = [one for one in said if _sureness(one) >= _NEARLY_AS_SURE * max(map(_sureness, said))]
        # Quotes overlap where speech has no full stops, so the same words are heard in several passages in a row.
        again = (one for last, one in pairwise(surest) if one.start > last.end + _SAME_BREATH_SECONDS)
        moment = next((one for one in (surest[0], *again) if one.start >= since), surest[0])
        return _quoting(step, "seen" if moment.seen else "heard", clip_of(video, moment)), moment.start
    denial = max(denials, key=_sureness, default=None)
    if denial and denial.chance >= chance:
        return _quoting(step, "denied", clip_of(video, denial), denial.reason), since
    if doubt := denial or max(maybe, key=_sureness, default=None):
        chance *= 1 - denial.chance if denial else 1
        return AuditedStep(step, "unheard", chance=round(chance, 3), unsure=clip_of(video, doubt)), since
    return AuditedStep(step, "unheard"), since


def audit_video(video: Grounding, rules: Rules) -> Audit:
    """Only what is surely heard or seen counts: a step that is in doubt, or inferred from others, is unheard."""
    steps = {}
    times = {}
    time = 0.0
    for step in rules.order:
        steps[step], time = _audited(video, step, time)
        if steps[step].verdict in DONE:
            times[step] = time
    path = tuple(sorted(times, key=times.__getitem__))  # steps that are said in one breath keep the plan's order
    findings = tuple(rules.misordered(path)), tuple(rules.needed(path)), tuple(rules.conflicting(path))
    ok = bool(path) and not any(findings)
    return Audit(
        video.video_id, tuple(steps[step] for step in sorted(steps)), *findings, ok, video.dropped, video.on_screen
    )


def departures(video: Grounding, rules: Rules) -> dict[str, object]:
    """The audit, under the names that `ground --workspace` gives it."""
    audit = audit_video(video, rules)
    return {
        "skipped": list(audit.missing),
        "denied": [step.step for step in audit.steps if step.verdict == "denied"],
        "swapped": list(map(list, audit.misordered)),
        "repeated": sorted(done_twice(video)),
    }
