"""Did this person do it right? One video's words, against what a graph asks."""

from dataclasses import dataclass
from operator import attrgetter
from typing import Literal

from more_itertools import first

from scriptgraph.graph.moments import clip_of
from scriptgraph.graph.queries import Rules
from scriptgraph.graph.schema import Clip
from scriptgraph.procedure.relations import done_twice
from scriptgraph.records import Denial, Grounding, Mention, Pair

Hearing = Literal["heard", "denied", "unheard"]
_SURE_DENIAL = 0.5
_NEARLY_AS_SURE = 0.85  # of the chance of a step's surest words. Others do not tell when it was done.
_SAME_BREATH_SECONDS = 8  # words that follow a denial so soon are part of it, and do not put it right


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
    misordered: tuple[
        Pair, ...
    ]  # for each misplaced step: (the step that has to come first, the one that was heard first)
    missing: tuple[int, ...]  # denied or unheard, and neither optional nor part of a method that was not taken
    conflicting: tuple[Pair, ...]
    ok: bool
    problem: str = ""  # why the video could not be read, if it could not
    on_screen: bool = False  # its words were read from the picture


def _sureness(moment: Mention | Denial | None) -> float:
    return 0 if moment is None else moment.chance or 1


def _hearing(video: Grounding, step: int, since: float) -> tuple[Hearing, Mention | Denial | None]:
    """The verdict and its words. A step that is said twice counts at its first time from `since` on, if it has one."""
    said = [one for one in video.mentions if one.step == step and one.heard]
    surest = max(map(_sureness, said), default=0)
    put_right_by = max((one.start for one in said), default=0) - _SAME_BREATH_SECONDS
    denials = (one for one in video.denials if one.step == step and one.start >= put_right_by)
    denial = max(denials, key=_sureness, default=None)
    if _sureness(denial) >= _SURE_DENIAL:
        return "denied" if _sureness(denial) >= surest else "unheard", denial
    if said := [one for one in said if _sureness(one) >= _NEARLY_AS_SURE * surest]:
        return "heard", first((one for one in said if one.start >= since), said[0])
    return "unheard", max((one for one in video.candidates if one.step == step), key=_sureness, default=denial)


def audit_video(video: Grounding, rules: Rules) -> Audit:
    """Only what is surely heard counts: a step that is in doubt, or inferred from those around it, is unheard."""
    steps = []
    times: dict[int, float] = {}
    since = 0.0
    for step in rules.order:
        verdict, moment = _hearing(video, step, since)
        if moment is None:
            steps.append(AuditedStep(step, verdict))
            continue
        clip = clip_of(video, moment)
        if verdict == "unheard":
            chance = max((one.chance or 0 for one in video.candidates if one.step == step), default=0)
            steps.append(AuditedStep(step, verdict, chance=chance, unsure=clip))
            continue
        steps.append(
            AuditedStep(step, verdict, clip.start, clip.end, clip.text, clip.chance, getattr(moment, "reason", ""))
        )
        if verdict == "heard":
            times[step] = since = moment.start
    path = tuple(sorted(times, key=times.__getitem__))  # steps that are said in one breath keep the plan's order
    findings = tuple(rules.misordered(path)), tuple(rules.needed(path)), tuple(rules.conflicting(path))
    ok = bool(path) and not any(findings)
    return Audit(
        video.video_id, tuple(sorted(steps, key=attrgetter("step"))), *findings, ok, video.dropped, video.on_screen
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
