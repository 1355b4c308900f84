"""What the reader learns from: lists of steps, each with words in which the steps are marked.

The files in `data/` are described in its README.md. The evaluation data adds `said/` and `progress_reports.jsonl`.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from zlib import crc32

from benchmarks.common import CORPUS, DATA, WORK, json_lines
from scriptgraph.inputs.captions import read_captions
from scriptgraph.inputs.cues import make_cues
from scriptgraph.inputs.files import Skipped
from scriptgraph.reader.pairs import DENIES, NEITHER, SAYS
from scriptgraph.records import Cue, Video

FOLDER = Path(__file__).with_name("data")
FOLDS = 3
_MARK = re.compile(r"\[([!?]?)([\d,]+) ([^\]]+)\]")
_VERDICTS = {"": SAYS, "!": DENIES, "?": NEITHER}
_SECONDS_A_WORD = 0.4


@dataclass(frozen=True, slots=True)
class Span:
    step: int
    verdict: int
    start: float
    end: float


@dataclass(frozen=True, slots=True)
class Narration:
    video: Video
    spans: tuple[Span, ...]


@dataclass
class Lesson:
    source: str
    fold: int | None  # the fit that leaves it out; none for a lesson that nothing is scored on
    steps: list[list[str]] = field(default_factory=list)  # each step's wordings
    narrations: list[Narration] = field(default_factory=list)
    remarks: list[tuple[str, dict[int, int]]] = field(default_factory=list)  # with a verdict for each step meant
    names: list[tuple[str, dict[int, int]]] = field(default_factory=list)


def said_tasks() -> list[str]:
    return sorted(folder.name for folder in (DATA / "said").iterdir())


def reader_without(fold: int | None) -> Path:
    """Where `python -m training` leaves the weights that have not seen a fold."""
    return WORK / f"reader/without-fold-{fold}.safetensors"


def fold_of_task(task: str) -> int:
    return said_tasks().index(task) % FOLDS


def fold_of_recipe(recipe: str) -> int | None:
    """Half of the recipes that people reported on are only ever learned from."""
    number = crc32(recipe.encode())
    return number // 2 % FOLDS if number % 2 else None


@cache
def _transcripts() -> dict[str, Video]:
    videos = {video.video_id: video for video in read_captions([CORPUS / "howto100m/raw_caption.json"], Skipped())}
    for row in (*json_lines("recipes.jsonl"), *json_lines("sentence_kinds.jsonl")):
        cues = make_cues((cue[:3] for cue in row["cues"]), row["video_id"], Skipped())
        videos[row["video_id"]] = Video(row["video_id"], cues)
    return videos


def _labelled(line: str) -> Narration:
    marks = re.findall(r"(!?)(\d+):([\d.]+)-([\d.]+)", line)
    spans = (Span(int(step) - 1, _VERDICTS[sign], float(start), float(end)) for sign, step, start, end in marks)
    return Narration(_transcripts()[line.split()[0]], tuple(spans))


def _marks(line: str) -> Iterator[Span]:
    for mark in _MARK.finditer(line):
        first = len(_MARK.sub(r"\3", line[: mark.start()]).split())
        start, end = (_SECONDS_A_WORD * word for word in (first, first + len(mark[3].split())))
        yield from (Span(int(step) - 1, _VERDICTS[mark[1]], start, end) for step in mark[2].split(","))


def _written(line: str) -> Narration:
    text = _MARK.sub(r"\3", line)
    return Narration(Video("", (Cue(0, _SECONDS_A_WORD * len(text.split()), text),)), tuple(_marks(line)))


def read_lessons(path: Path) -> Iterator[Lesson]:
    by_task = path.parent != FOLDER  # videos that are like one of the scored tasks are left out with it
    for block in path.read_text(encoding="utf-8").strip().split("\n\n"):
        lesson = Lesson(path.parent.name, fold_of_task(path.stem)) if by_task else Lesson(path.stem, None)
        for kind, line in (row.split(" ", 1) for row in block.splitlines()[1:]):
            if kind.isdigit():
                lesson.steps.append(line.split(" | "))
            elif kind in ("=", "V"):
                lesson.narrations.append(_labelled(line) if kind == "=" else _written(line))
            else:
                marked = _MARK.sub(r"\3", line), {span.step: span.verdict for span in _marks(line)}
                {"R": lesson.remarks, "N": lesson.names}[kind].append(marked)
        yield lesson


def said_lesson(task: str) -> Lesson:
    truth = json.loads((DATA / "said" / task / "truth.json").read_text())
    lesson = Lesson("said", fold_of_task(task), [[step] for step in truth["steps"]])
    for video in read_captions([DATA / "said" / task / "raw_caption.json"], Skipped()):
        spans = (
            Span(twin, verdict, start, end)
            for kind, verdict in (("said", SAYS), ("denied", DENIES))
            for step, start, end in truth["videos"][video.video_id][kind]
            for twin in sorted({step}.union(*(pair for pair in truth["same"] if step in pair)))
        )
        lesson.narrations.append(Narration(video, tuple(spans)))
    return lesson


def _reports() -> Iterator[Lesson]:
    recipes = defaultdict(list)
    for turn in json_lines("progress_reports.jsonl"):
        recipes[turn["task"], tuple(turn["steps"])].append(turn)
    for (recipe, steps), turns in recipes.items():
        remarks = [(turn["said"], {} if turn["done"] is None else {turn["done"]: SAYS}) for turn in turns]
        yield Lesson("reports", fold_of_recipe(recipe), [[step] for step in steps], remarks=remarks)


def all_lessons() -> list[Lesson]:
    own = [lesson for path in sorted(FOLDER.rglob("*.txt")) for lesson in read_lessons(path)]
    return [*own, *map(said_lesson, said_tasks()), *_reports()]
