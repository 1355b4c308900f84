"""What the reader learns from: lists of steps, each with words in which the steps are marked.

The files in `data/` are described in its README.md. The evaluation data adds `how2_marked` and half of the cooks'
reports. Nothing here is of a task that the reader is scored on.
"""

import gzip
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from zlib import crc32

from benchmarks.common import DATA, json_lines
from scriptgraph.inputs.cues import make_cues
from scriptgraph.inputs.files import Skipped
from scriptgraph.reader.pairs import DENIES, NAMES, SAYS
from scriptgraph.records import Cue, Video

FOLDER = Path(__file__).with_name("data")
HELD_OUT_TALK = FOLDER / "conversations/held-out.talk"
REMARK = re.compile(
    r"(?P<act>\w+)(?: (?P<steps>[*\d,]+))?(?: (?P<question>[a-z]+)(?: (?P<about>[*\d,]+))?)?: (?P<words>.*)"
)
_MARK = re.compile(r"\[([!?]?)([\d,]+) ([^\]]+)\]")
_VERDICTS = {"": SAYS, "!": DENIES, "?": NAMES}
_VERDICTS_OF_ACTS = {"done": SAYS, "undo": DENIES, "skip": DENIES}
_SECONDS_A_WORD = 0.4
_ONE_HELD_OUT_IN = 6  # tasks of contrasts
_SCORED_SUBJECTS = re.compile(
    r"drill a hole|drill press|blood pressure|rack server|faucet|milk a cow|carpet|chainsaw|espresso|sewing machine"
    r"|gram stain|table saw|trout|bathroom tile|grout|wasp|steak|pumpkin|milkshake|sushi|caramel apple|scrambled",
    re.IGNORECASE,
)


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


@dataclass(frozen=True, slots=True)
class Remark:
    words: str
    verdicts: dict[int, int] | None  # of each step that it names; none where the labels do not say which
    kinds: dict[str, str] = field(default_factory=dict)  # those that are known


@dataclass(frozen=True, slots=True)
class Contrast:
    kind: str
    step: int
    words: str


@dataclass
class Lesson:
    source: str
    task: str
    steps: list[list[str]] = field(default_factory=list)  # each step's wordings
    narrations: list[Narration] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)
    names: list[Remark] = field(default_factory=list)
    contrasts: list[Contrast] = field(default_factory=list)


def _blocks(path: Path) -> Iterator[tuple[Lesson, list[str]]]:
    """For each of a file's tasks, a lesson to fill, and the lines below its title."""
    for block in path.read_text(encoding="utf-8").strip().split("\n\n"):
        title, *lines = block.strip().splitlines()
        yield Lesson(path.stem if path.parent == FOLDER else path.parent.name, title.removeprefix("# ")), lines


@cache
def _transcripts() -> dict[str, Video]:
    return {
        row["video_id"]: Video(row["video_id"], make_cues((cue[:3] for cue in row["cues"]), row["video_id"], Skipped()))
        for row in (*json_lines("recipes.jsonl"), *json_lines("sentence_kinds.jsonl"))
    }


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


def _marked_lessons(path: Path) -> Iterator[Lesson]:
    for lesson, lines in _blocks(path):
        for kind, line in (row.split(" ", 1) for row in lines):
            if kind.isdigit():
                lesson.steps.append(line.split(" | "))
            elif kind in ("=", "V"):
                lesson.narrations.append(_labelled(line) if kind == "=" else _written(line))
            else:
                remark = Remark(_MARK.sub(r"\3", line), {span.step: span.verdict for span in _marks(line)})
                {"R": lesson.remarks, "N": lesson.names}[kind].append(remark)
        yield lesson


def contrast_lessons(held_out: bool) -> Iterator[Lesson]:
    """Those to learn from, or those that are `held_out`, on which thresholds are chosen."""
    for path in sorted(FOLDER.glob("contrasts/*.txt")):
        for lesson, lines in _blocks(path):
            for kind, line in (row.split(" ", 1) for row in lines):
                if kind == "S":
                    lesson.steps.append([line])
                else:
                    lesson.contrasts.append(Contrast(kind, len(lesson.steps) - 1, line))
            if held_out == (crc32(lesson.task.encode()) % _ONE_HELD_OUT_IN == 0):
                yield lesson


def _named(listed: str | None) -> list[int]:
    return [int(number) - 1 for number in re.findall(r"(?<![*\d])\d+", listed or "")]


def _remark(found: re.Match[str]) -> Remark:
    kinds = {"act": found["act"], "question": found["question"] or ""}
    if found["act"] == "none" and not found["about"] and found["question"] in (None, "other"):
        return Remark(found["words"], None, kinds)
    verdicts = dict.fromkeys(_named(found["about"]), NAMES)
    verdicts |= dict.fromkeys(_named(found["steps"]), _VERDICTS_OF_ACTS.get(found["act"], NAMES))
    return Remark(found["words"], verdicts, kinds | {"named": ("none", "one", "several")[min(len(verdicts), 2)]})


def conversation_lessons(path: Path) -> Iterator[Lesson]:
    for lesson, lines in _blocks(path):
        lesson.steps = [[line.split(" ", 1)[1]] for line in lines if line[0].isdigit()]
        lesson.remarks = [_remark(found) for found in map(REMARK.fullmatch, lines) if found]
        yield lesson


def is_held_out_recipe(recipe: str) -> bool:
    """Half of the recipes that people reported on are only ever scored."""
    return crc32(recipe.encode()) % 2 == 1


def _reports() -> Iterator[Lesson]:
    recipes = defaultdict(list)
    for turn in json_lines("progress_reports.jsonl"):
        if is_held_out_recipe(turn["task"]):
            continue
        remark = Remark(turn["said"], None, {"act": "none"})
        if turn["done"] is not None:
            remark = Remark(turn["said"], {turn["done"]: SAYS}, {"act": "done", "named": "one"})
        recipes[turn["task"], tuple(turn["steps"])].append(remark)
    for (recipe, steps), remarks in recipes.items():
        yield Lesson("reports", recipe, [[step] for step in steps], remarks=remarks)


def _how2() -> Iterator[Lesson]:
    seconds = 10 * _SECONDS_A_WORD  # of a line
    with gzip.open(DATA / "transcripts/how2_marked.jsonl.gz", "rt") as file:
        for row in map(json.loads, file):
            cues = tuple(Cue(seconds * at, seconds * (at + 1), line) for at, line in enumerate(row["lines"]))
            spans = tuple(
                Span(step, verdict, seconds * first, seconds * (last + 1))
                for kind, verdict in (("said", SAYS), ("denied", DENIES))
                for step, first, last in row[kind]
            )
            narration = Narration(Video(row["video_id"], cues), spans)
            yield Lesson("how2", row["title"], [[step] for step in row["steps"]], [narration])


def all_lessons() -> list[Lesson]:
    lessons = [*contrast_lessons(held_out=False), *_how2(), *_reports()]
    for path in sorted(FOLDER.glob("*.txt")):
        lessons += _marked_lessons(path)
    for path in sorted(set(FOLDER.glob("conversations/*.talk")) - {HELD_OUT_TALK}):
        lessons += conversation_lessons(path)
    return [lesson for lesson in lessons if not _SCORED_SUBJECTS.search(lesson.task)]
