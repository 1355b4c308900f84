"""The evidence table, in which grounding ends: a row for each claim that a video makes about a step."""

from collections.abc import Sequence
from dataclasses import dataclass

from scriptgraph.records import Denial, Grounding, Mention


@dataclass(frozen=True, slots=True)
class Claim:
    task: str
    video_id: str
    step: int
    start: float | None  # none for a transcript without times
    end: float | None
    chance: float | None  # that the words there say the step or, if that is the verdict, deny it
    verdict: str  # heard, seen, denied, labelled or inferred
    quote: str
    score: float | None  # the chance that the step is being done at that moment
    text: str = ""  # the step's


def claims(video: Grounding, texts: Sequence[str] = ()) -> list[Claim]:
    """`texts` are those of the task's steps."""

    def claim(moment: Mention | Denial, verdict: str, score: float | None) -> Claim:
        start = moment.start if video.timed else None
        end = moment.end if video.timed else None
        text = texts[moment.step] if texts else ""
        return Claim(
            video.task, video.video_id, moment.step, start, end, moment.chance, verdict, moment.text, score, text
        )

    shown = "labelled" if video.labelled else "heard"
    mentions = [
        claim(one, "seen" if one.seen else shown if one.heard else "inferred", one.score) for one in video.mentions
    ]
    return mentions + [claim(denial, "denied", None) for denial in video.denials]
