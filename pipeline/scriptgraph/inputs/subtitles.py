"""Captions as text: WebVTT, SRT, and plain transcripts with time stamps or without."""

import html
import re
from collections.abc import Sequence
from pathlib import Path

import pysubs2
import webvtt
from pysubs2.formats.webvtt import WebVTTFormat

from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs.cues import make_cues, seconds_of
from scriptgraph.inputs.files import Skipped, opened, read_text
from scriptgraph.records import Cue
from scriptgraph.text.words import one_line

_STAMP = r"(?:\d{1,2}:)?\d{1,2}:\d\d?[.,]\d{1,7}"
_TIMING = re.compile(rf"^[ \t]*({_STAMP})[ \t]*-->[ \t]*({_STAMP})(?=\s|$).*$", re.MULTILINE)
_WHOLE_SECONDS = re.compile(r"^[ \t]*(\d+:\d+:\d+)[ \t]*-->[ \t]*(\d+:\d+:\d+)(?=\s|$)", re.MULTILINE)


def _full(stamp: str) -> str:
    clock, fraction = re.split("[.,]", stamp)
    return ":".join(part.zfill(2) for part in ["0", *clock.split(":")][-3:]) + "." + fraction.ljust(3, "0")[:3]


def _checked(path: Path) -> str:
    """The file with its timings spelled one way. Both parsers pass over a timing that they cannot read."""
    text = _WHOLE_SECONDS.sub(r"\1.0 --> \2.0", read_text(path))
    for number, line in enumerate(text.split("\n"), 1):
        if re.match(r"\s*\d+:\d.*->|\s*\S+\s*-->\s*\d+:\d", line) and not _TIMING.match(line):
            raise ScriptgraphError(
                f"{path}, line {number}: {line[:50]!r} is not a whole timing. Write 00:01:05.000 --> 00:01:07.500."
            )
    return _TIMING.sub(lambda timing: f"{_full(timing[1])} --> {_full(timing[2])}", text)


def read_vtt(path: Path, skipped: Skipped) -> tuple[Cue, ...]:
    text = _checked(path).lstrip()
    if not text:
        return ()
    if not text.upper().startswith("WEBVTT"):
        raise ScriptgraphError(f"{path}, line 1: a WebVTT file starts with WEBVTT. Fetch it again, or rename it.")
    # The parser ends a cue at any blank line, but YouTube opens its cues with one, and people leave them out.
    text = _TIMING.sub(r"\n\g<0>\n[cue]", "WEBVTT" + text[6:])
    text = re.sub(r"\[cue\]\n[ \t]+\n", "[cue]\n", text)
    try:
        captions = webvtt.from_string(text).captions
    except webvtt.errors.MalformedCaptionError as error:
        raise ScriptgraphError(f"{path}: {error}. Correct that timing.") from None
    ours = (caption for caption in captions if caption.lines[:1] == ["[cue]"])
    raw = ((caption.start, caption.end, "\n".join(caption.lines[1:])) for caption in ours)
    return make_cues(raw, str(path), skipped)


def read_srt(path: Path, skipped: Skipped) -> tuple[Cue, ...]:
    if not (text := _checked(path)).strip():
        return ()
    events = pysubs2.SSAFile.from_string(text, format_="srt", keep_html_tags=True).events
    if not events:
        raise ScriptgraphError(f"{path}: no timing such as 00:01:05,000 --> 00:01:07,500. Fetch the file again.")
    return make_cues(((event.start / 1000, event.end / 1000, event.plaintext) for event in events), str(path), skipped)


_FROM_THE_SCREEN = "WEBVTT\n\nNOTE These words were read from the picture, and not heard.\n"


def is_from_the_screen(track: Path) -> bool:
    with opened(track) as file:
        return file.read(len(_FROM_THE_SCREEN)) == _FROM_THE_SCREEN


def to_vtt(cues: Sequence[Cue], on_screen: bool = False) -> str:
    blocks = [_FROM_THE_SCREEN if on_screen else "WEBVTT\n"]
    for cue in cues:
        start, end = (WebVTTFormat.ms_to_timestamp(round(1000 * time)) for time in (cue.start, cue.end))
        blocks.append(f"{start} --> {end}\n{html.escape(one_line(cue.text), quote=False)}\n")
    return "\n".join(blocks)


_SECONDS_A_WORD = 0.4  # stands in for the times that the text lacks
_TIME = r"(?:\d{1,2}:)?\d{1,3}:[0-5]\d(?:[.,]\d{1,3})?"
_NAME = r"[^\W\da-z][\w.'’-]{0,30}(?: [^\Wa-z][\w.'’-]{0,30}){0,3}"
_LINE_STAMP = re.compile(  # opens a line, or stands alone on one after the speaker's name
    rf"^[ \t]*(?:{_NAME}:?[ \t]+(?=\S+[ \t]*$))?[\[(]?({_TIME})[\])]?(?:[ \t]*[-–—:])?(?=\s|$)", re.MULTILINE
)
_MOST_LINES_A_STAMP = 12


def _stamped(text: str) -> list[str]:
    """The heading, and then by turns a time and its words. Nothing, where a time only happens to occur."""
    parts = _LINE_STAMP.split(text)
    lines = sum(bool(line.strip()) for line in text.splitlines())
    stamps = len(parts) // 2
    return parts if stamps > 1 and lines <= _MOST_LINES_A_STAMP * stamps else []


def has_times(path: Path) -> bool:
    return bool(_stamped(read_text(path)))


def _untimed(text: str) -> list[tuple[float, float, str]]:
    """A cue for each sentence or line. Its times only keep the order, and are never reported."""
    cues = []
    spoken = 0.0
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
    starts = [seconds_of(stamp, str(path)) for stamp in parts[1::2]]
    texts = parts[2::2]
    ends = [*starts[1:], starts[-1] + len(texts[-1].split()) * _SECONDS_A_WORD]
    return make_cues(zip(starts, ends, texts), str(path), skipped)
