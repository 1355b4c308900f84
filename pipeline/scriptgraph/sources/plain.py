"""Transcripts in plain text, with time stamps or without."""

import re
from pathlib import Path

from scriptgraph.records import Cue
from scriptgraph.sources.cues import make_cues, seconds_of
from scriptgraph.sources.opening import Skipped, read_text

_SECONDS_A_WORD = 0.4  # stands in for the times that the text lacks
_TIME = r"(?:\d{1,2}:)?\d{1,3}:[0-5]\d(?:[.,]\d{1,3})?"
_NAME = r"[^\W\da-z][\w.'’-]{0,30}(?: [^\Wa-z][\w.'’-]{0,30}){0,3}"
_STAMP = re.compile(  # opens a line, or stands alone on one after the speaker's name
    rf"^[ \t]*(?:{_NAME}:?[ \t]+(?=\S+[ \t]*$))?[\[(]?({_TIME})[\])]?(?:[ \t]*[-–—:])?(?=\s|$)", re.MULTILINE
)
_MOST_LINES_A_STAMP = 12


def _stamped(text: str) -> list[str]:
    """The heading, and then by turns a time and its words. Nothing, where a time only happens to occur."""
    parts, lines = _STAMP.split(text), sum(bool(line.strip()) for line in text.splitlines())
    stamps = len(parts) // 2
    return parts if stamps > 1 and lines <= _MOST_LINES_A_STAMP * stamps else []


def has_times(path: Path) -> bool:
    return bool(_stamped(read_text(path)))


def _untimed(text: str) -> list[tuple[float, float, str]]:
    """A cue for each sentence or line. Its times only keep the order, and are never reported."""
    cues, spoken = [], 0.0
    for sentence in re.split(r"(?<=[.!?])\s+|\n", text):
        if length := len(sentence.split()) * _SECONDS_A_WORD:
            cues.append((spoken, spoken + length, sentence))
            spoken += length + 1
    return cues


def read_plain(path: Path, skipped: Skipped) -> tuple[Cue, ...]:
    """Words that follow a time stamp last until the next one."""
    if not (parts := _stamped(text := read_text(path))):
        return make_cues(_untimed(text), str(path), skipped)
    if parts[0].strip():
        skipped.add("text above the first time stamp", path)
    starts, texts = [seconds_of(stamp, str(path)) for stamp in parts[1::2]], parts[2::2]
    ends = [*starts[1:], starts[-1] + len(texts[-1].split()) * _SECONDS_A_WORD]
    return make_cues(zip(starts, ends, texts), str(path), skipped)
