"""Captions as text: subtitle formats, and transcripts with time stamps or without."""

import html
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import regex

from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs.cues import SECONDS_A_WORD, RawCues
from scriptgraph.inputs.documents import DOCUMENTS, read_document
from scriptgraph.inputs.files import read_text, suffix_of
from scriptgraph.records import Cue
from scriptgraph.text.words import one_line

_TIME = r"(?:\d{1,3}:)?\d{1,3}:[0-5]?\d[.,]\d{1,7}|\d{1,2}:\d\d?:[0-5]?\d"
# WebVTT's and SRT's, which settings may follow, or SBV's
_TIMING = rf"^[ \t]*(?|({_TIME})[ \t]*-->[ \t]*({_TIME})(?:[ \t].*)?|({_TIME}),({_TIME})[ \t]*)$"
_NOT_SPOKEN = (
    r"(?<=\n\n)(?:NOTE|STYLE|REGION)(?:[ \t].*)?(?:\n(?!.*-->).+)*$"  # WebVTT's other blocks
    rf"|^[ \t]*\d+[ \t]*\n(?={_TIMING})|(?<=\n\n)\d+\s+(?={_TIMING})"  # a cue's number
    rf"|^(?=\S)(?<=\n[ \t]*\n)(?:\S+|(?<!-->.*\s*)(?!.*-->).+)\n(?={_TIMING})"  # a cue's name
)


def read_subtitles(path: Path) -> RawCues:
    """WebVTT, SRT and SBV. All the words up to the next timing are a cue's, wherever the blank lines are."""
    text = read_text(path)
    if broken := regex.search(rf"(?m)(?!{_TIMING})^[ \t]*(?:\d+:\d.*->|\S+[ \t]*-->[ \t]*\d+:\d).*", text):
        raise ScriptgraphError(
            f"{path}, line {len(text[: broken.end()].splitlines())}: {broken[0][:50]!r} is not a whole timing. "
            "Write 00:01:05.000 --> 00:01:07.500."
        )
    above, *parts = regex.split(f"(?m){_TIMING}", regex.sub(f"(?m){_NOT_SPOKEN}", "", text))
    if not parts and not re.fullmatch(r"\s*(?i:WEBVTT.*(?:\n.+)*)?\s*", above):
        raise ScriptgraphError(f"{path}, line 1: no timing such as 00:01:05.000 --> 00:01:07.500. Fetch it again.")
    return zip(parts[::3], parts[1::3], parts[2::3])


def read_styled_subtitles(path: Path) -> RawCues:
    """TTML, SubStation, SAMI, and YouTube's srv1, srv2 and srv3."""
    import pysubs2

    text = read_text(path)
    try:
        if re.search(r"<(?:timedtext|transcript)\b", text):
            for cue in ElementTree.fromstring(text.replace("<br/>", "\n")).iter():
                if cue.tag in ("p", "text"):
                    start, duration, unit = ("t", "d", 1000) if cue.get("t") else ("start", "dur", 1)
                    begins = float(cue.attrib[start]) / unit
                    yield begins, begins + float(cue.get(duration, 0)) / unit, "".join(cue.itertext())
        elif text.strip():
            for event in pysubs2.SSAFile.from_string(text):
                if not event.is_comment:
                    yield event.start / 1000, event.end / 1000, event.plaintext
    except Exception as error:  # each format's parser fails in its own way
        raise ScriptgraphError(f"{path}: its captions cannot be read ({error}). Save them as WebVTT or SRT.") from None


_FROM_THE_SCREEN = "WEBVTT\n\nNOTE These words were read from the picture, and not heard.\n"


def is_from_the_screen(track: Path) -> bool:
    return track.suffix == ".vtt" and read_text(track).startswith(_FROM_THE_SCREEN)


def to_vtt(cues: Sequence[Cue], on_screen: bool = False) -> str:
    from pysubs2.formats.webvtt import WebVTTFormat

    blocks = [_FROM_THE_SCREEN if on_screen else "WEBVTT\n"]
    for cue in cues:
        start, end = (WebVTTFormat.ms_to_timestamp(round(1000 * time)) for time in (cue.start, cue.end))
        blocks.append(f"{start} --> {end}\n{html.escape(one_line(cue.text), quote=False)}\n")
    return "\n".join(blocks)


_CLOCK = r"((?:\d{1,2}:)?\d{1,3}:[0-5]\d(?:[.,]\d{1,3})?)(?:[:;]\d\d)?"  # without a timecode's frames
_RANGE = rf"{_CLOCK}(?:[ \t]*(?:-+>|[-–—,]|to)[ \t]*{_CLOCK})?"
_NAME = r"\p{Lu}[\w.'’-]{0,30}(?: [\p{Lu}\d][\w.'’-]{0,30}){0,3}"
_STAMP = (
    rf"(?m)(?|^[ \t]*(?:\d+\n(?=.*-->))?[\[(]?{_RANGE}(?:[\])]|(?=\s|$|:\s))"  # opens a line
    # follows a speaker's name
    rf"|^[ \t]*{_NAME}(?::|[ \t][-–|])?[ \t]+(?=\S+(?: - \S+)?[ \t]*$|[\[(])[\[(]?{_RANGE}[\])]?"
    rf"|\[{_RANGE}\]|\((?=\d+:\d+:|0\d:){_RANGE}\))"  # stands in the running text
    r"(?:[ \t]*[-–—:](?=\s))?"
    # Video editors name the speaker on a line of its own.
    rf"(?:\s+(?:Speaker \d+|Unknown)$|(?<=(?:[:;]\d\d){{3}})\n(?=.*\p{{Ll}}){_NAME}(?<!\.)$(?=\n.))?"
)
_MAX_LINES_A_STAMP = 40
_TITLE = r"(?:\s*\S+(?!\S)){0,12}\s*(?<![^\n])"  # a few words on lines of their own, above the first stamp


def _spoken_text(path: Path) -> str:
    """Without Markdown's emphasis, escapes, link addresses, and the marks that open a line."""
    text = re.sub(r"(\d\d);(\d\d);(?=\d\d;)", r"\1:\2:", read_document(path))  # a drop-frame timecode
    marks = r"(?m)^(?:#+|[-*+>]) |[*`]|\\(?=\W)|(?<=\])\((?:http|#)[^)]*\)"
    return re.sub(marks, "", text) if suffix_of(path) in DOCUMENTS else text


def _stamped(text: str) -> list[Any]:
    """The text above, and then each start, end and text in turn. Nothing, where a time only happens to occur."""
    parts = regex.split(_STAMP, text)
    fewest = max(2 if parts[0].strip() else 1, text.count("\n") / _MAX_LINES_A_STAMP)
    return parts if len(parts) // 3 >= fewest else []


def has_times(path: Path) -> bool:
    return bool(_stamped(_spoken_text(path)))


def read_plain(path: Path) -> RawCues:
    """A transcript. If it has no times, each sentence is a cue, whose times only keep the order."""
    text = _spoken_text(path)
    if re.search(r"(?m)(?:^|\t)[\d:.,]+\t[\d:.,]+\t", text):
        raise ScriptgraphError(
            f"{path}: a table, not a transcript. Captions need a .tsv file with the header `start`, `end` and `text`; "
            "labels need the header `video`, `start`, `end` and `label`."
        )
    if parts := _stamped(text):
        if not re.fullmatch(_TITLE, parts[0]):
            yield 0, None, parts[0]
        yield from zip(parts[1::3], parts[2::3], parts[3::3])
        return
    spoken = 0.0
    for sentence in re.split(r"(?<=[.!?])\s+|\n", text):
        if length := len(sentence.split()) * SECONDS_A_WORD:
            yield spoken, spoken + length, sentence
            spoken += length + 1
