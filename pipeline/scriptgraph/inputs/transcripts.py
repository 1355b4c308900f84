"""Captions in JSON and tables: from HowTo100M, Whisper, YouTube and transcription services."""

import re
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs.cues import RawCues, make_cues, seconds_of
from scriptgraph.inputs.files import Skipped, as_text, first_character, read_json, read_members, read_text
from scriptgraph.inputs.tables import read_rows, spans
from scriptgraph.inputs.tracks import on_youtube
from scriptgraph.records import MAX_STEP_LENGTH, Cue, Video
from scriptgraph.text.words import one_line

_MAX_SECONDS_A_WORD = 100  # times that make words last longer are milliseconds
_SEGMENT_LISTS = "segments transcription events chunks utterances transcript sentences words".split()
_SYNONYMS = {"starttime": "start", "offset": "start", "endtime": "end", "dur": "duration", "word": "text"}


def _fields(entry: Any) -> dict[str, Any]:
    """By their usual names. Those that stand in the entry itself come before their synonyms."""
    given = {key.lower().replace("_", ""): value for key, value in entry.items()} if isinstance(entry, dict) else {}
    return {_SYNONYMS.get(key, key): value for key, value in given.items()} | given


def _transcripts(document: Any) -> list[Any]:
    """youtube-transcript-api writes a list for each video that it was asked for."""
    return document if isinstance(document, list) and all(isinstance(one, list) for one in document) else [document]


def holds_many_videos(path: Path) -> bool:
    """Whether this is HowTo100M's `{video_id: {start, end, text}}`, or several transcripts."""
    if first_character(path) == "{":
        return isinstance(_fields(next(read_members(path), ("", {"start": []}))[1]).get("start"), list)
    return first_character(path) == "[" and len(_transcripts(read_json(path))) > 1


def read_many(path: Path, skipped: Skipped) -> Iterator[Video]:
    if first_character(path) == "[":
        for number, segments in enumerate(read_json(path), 1):
            where = f"{path}, transcript {number}"
            yield Video(f"{as_text(path.stem)}-{number}", make_cues(_raw_cues(segments, where), where, skipped))
        return
    for video_id, entry in read_members(path):
        where = f"{path}, video {video_id}"
        columns: list[Any] = list(map(_fields(entry).get, ("start", "end", "text")))
        if not all(isinstance(column, list) and len(column) == len(columns[0]) for column in columns):
            raise ScriptgraphError(f"{where}: `start`, `end` and `text` must be lists of one length. Correct them.")
        yield Video(video_id, make_cues(zip(*columns), where, skipped), source=on_youtube(video_id))


def _raw_cue(segment: Any, where: str) -> tuple[Any, ...]:
    unit = 1
    match fields := _fields(segment):
        case {"offsets": {"from": start, "to": end}, "text": text}:  # whisper.cpp
            unit = 1000
        case {"tstartms": int(start)}:  # YouTube's json3
            unit = 1000
            end = start + seconds_of(fields.get("ddurationms", 0), where)
            pieces = fields["segs"] if isinstance(fields.get("segs"), list) else ()
            text = "".join(str(_fields(piece).get("utf8", "")) for piece in pieces)
        case {"timestamp": [start, end], "text": text} | {"start": start, "end": end, "text": text}:
            pass
        case {"start": start, "duration": duration, "text": text}:
            end = seconds_of(start, where) + seconds_of(duration, where)
        case _:
            raise ScriptgraphError(f"{where}: it needs `text`, `start`, and `end` or `duration`. Add what is missing.")
    return seconds_of(start, where) / unit, end and seconds_of(end, where) / unit, text


def _in_seconds(cues: list[Any]) -> RawCues:
    paces = [(end - start) / len(words) for start, end, text in cues if end and (words := str(text).split())]
    unit = 1000 if paces and median(paces) >= _MAX_SECONDS_A_WORD else 1
    return ((start / unit, end and end / unit, text) for start, end, text in cues)


def _raw_cues(segments: list[Any], where: str) -> RawCues:
    return _in_seconds([_raw_cue(segment, f"{where}, cue {number}") for number, segment in enumerate(segments, 1)])


def read_transcript(path: Path) -> RawCues:
    document: Any = next(iter(_transcripts(read_json(path))), []) if first_character(path) else []
    for segments in (document, *map(_fields(document).get, _SEGMENT_LISTS)):
        if isinstance(segments, list):
            return _raw_cues(segments, str(path))
    raise ScriptgraphError(
        f"{path}: not a JSON format of captions that scriptgraph reads. Save them as WebVTT or SRT, "
        "or as a list of {text, start, end}."
    )


def read_caption_table(path: Path) -> RawCues:
    # Reading it whole holds it to the limit on one video's captions.
    rows = list(read_rows(path, ("start", "end", "text"))) if read_text(path).strip() else []
    if len({row["video"] for row in rows}) > 1:
        raise ScriptgraphError(f"{path}: it holds the captions of several videos. Give each its own file.")
    return _in_seconds([(*span, re.sub("^(?:NaN|nan)$", "", row["text"])) for row, span in zip(rows, spans(rows))])


def read_chapters(chapters: Any, where: str) -> tuple[Cue, ...]:
    """From yt-dlp's `.info.json`, without their numbers and without those that it made up a title for."""
    found = []
    for number, entry in enumerate(map(_fields, chapters if isinstance(chapters, list) else ()), 1):
        place = f"{where}, chapter {number}"
        start = seconds_of(entry.get("start"), place)
        title = re.sub(r"(?i)^(?:step ?\d+\W*|\d+[.)] )|^<Untitled.*", "", one_line(str(entry.get("title") or "")))
        if len(title) > MAX_STEP_LENGTH:
            raise ScriptgraphError(f"{place}: its title is over {MAX_STEP_LENGTH:,} characters. Shorten it.")
        if title:
            found.append(Cue(start, max(start, seconds_of(entry.get("end", start), place)), title))
    return tuple(sorted(found, key=lambda chapter: chapter.start))
