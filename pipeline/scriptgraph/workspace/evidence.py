"""The evidence table, in which grounding ends: a row for each claim that a video makes about a step."""

from dataclasses import dataclass, replace
from operator import attrgetter
from pathlib import Path

from more_itertools import map_reduce

from scriptgraph.records import Denial, Grounding, Mention
from scriptgraph.workspace.tables import open_table, read_table, write_table

_VIDEOS = "groundings.parquet"
_EVIDENCE = "evidence.parquet"


@dataclass(frozen=True, slots=True)
class Claim:
    task: str
    video_id: str
    step: int
    start: float | None  # none for a transcript without times
    end: float | None
    chance: float | None  # that the words there say the step or, if that is the verdict, deny it
    verdict: str  # heard, denied, labelled or inferred
    quote: str
    score: float | None  # the chance that the step is being done at that moment


def claims(video: Grounding) -> list[Claim]:
    def claim(moment: Mention | Denial, verdict: str, score: float | None) -> Claim:
        start, end = (moment.start, moment.end) if video.timed else (None, None)
        return Claim(video.task, video.video_id, moment.step, start, end, moment.chance, verdict, moment.text, score)

    shown = "labelled" if video.labelled else "heard"
    mentions = [claim(mention, shown if mention.heard else "inferred", mention.score) for mention in video.mentions]
    return mentions + [claim(denial, "denied", None) for denial in video.denials]


def write_groundings(folder: Path, videos: list[Grounding]) -> None:
    write_table(folder / _VIDEOS, Grounding, videos, without=("mentions", "denials", "candidates"))
    write_table(folder / _EVIDENCE, Claim, (claim for video in videos for claim in claims(video)))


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
            mentions.append(Mention(row.step, start, end, row.score or 0.0, row.quote, heard, row.chance))
    return replace(video, mentions=tuple(mentions), denials=tuple(denials))


def read_groundings(folder: Path) -> list[Grounding]:
    videos = list(read_table(folder / _VIDEOS, Grounding))
    if "mentions" in open_table(folder / _VIDEOS).schema_arrow.names:  # before format 3, each video held its own
        return videos
    rows = map_reduce(read_table(folder / _EVIDENCE, Claim), attrgetter("task", "video_id"))
    return [_with_claims(video, rows.get((video.task, video.video_id), [])) for video in videos]
