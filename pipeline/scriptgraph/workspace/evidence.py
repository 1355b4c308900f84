"""The evidence table, in which grounding ends: a row for each claim that a video makes about a step."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from pathlib import Path

from more_itertools import map_reduce

from scriptgraph.records import Denial, Grounding, Mention
from scriptgraph.workspace.tables import read_table, write_table

VIDEOS = "groundings.parquet"
EVIDENCE = "evidence.parquet"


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
    def claim(moment: Mention | Denial, verdict: str, score: float | None) -> Claim:
        start, end = (moment.start, moment.end) if video.timed else (None, None)
        text = texts[moment.step] if texts else ""
        return Claim(
            video.task, video.video_id, moment.step, start, end, moment.chance, verdict, moment.text, score, text
        )

    shown = "labelled" if video.labelled else "heard"
    mentions = [
        claim(one, "seen" if one.seen else shown if one.heard else "inferred", one.score) for one in video.mentions
    ]
    return mentions + [claim(denial, "denied", None) for denial in video.denials]


def write_groundings(folder: Path, videos: Sequence[Grounding], texts: Mapping[str, Sequence[str]]) -> None:
    """`texts` has each task's steps."""
    write_table(folder / VIDEOS, Grounding, videos, without=("mentions", "denials", "candidates"))
    write_table(folder / EVIDENCE, Claim, (claim for video in videos for claim in claims(video, texts[video.task])))


def _with_claims(video: Grounding, rows: list[Claim]) -> Grounding:
    mentions = []
    denials = []
    for row in rows:
        start = row.start or 0.0
        end = row.end or 0.0
        if row.verdict == "denied":
            denials.append(Denial(row.step, start, end, row.chance or 0.0, row.quote))
        else:
            heard = row.verdict != "inferred"
            mentions.append(
                Mention(row.step, start, end, row.score or 0.0, row.quote, heard, row.chance, row.verdict == "seen")
            )
    return replace(video, mentions=tuple(mentions), denials=tuple(denials))


def read_groundings(folder: Path, tasks: Collection[str] | None = None) -> list[Grounding]:
    """Those of these tasks, or of all."""
    videos = list(read_table(folder / VIDEOS, Grounding, tasks))
    rows = map_reduce(read_table(folder / EVIDENCE, Claim, tasks), attrgetter("task", "video_id"))
    return [_with_claims(video, rows.get((video.task, video.video_id), [])) for video in videos]
