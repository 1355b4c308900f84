"""Captions in JSON and tables: from HowTo100M, Whisper, whisper.cpp, YouTube and its tools."""

import re
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs.cues import make_cues, seconds_of
from scriptgraph.inputs.files import Skipped, first_character, read_json, read_members, read_text
from scriptgraph.inputs.tables import read_rows, with_spans
from scriptgraph.inputs.tracks import on_youtube
from scriptgraph.records import MAX_STEP_LENGTH, Cue, Video
from scriptgraph.text.words import one_line

_MILLISECONDS = 200  # whole numbers are milliseconds where a cue usually lasts this many


def _lower_keys(entry: Any) -> dict[str, Any]:
    return {key.lower(): value for key, value in entry.items()} if isinstance(entry, dict) else {}


def _transcripts(document: Any) -> list[list[Any]] | None:
    """youtube-transcript-api writes a list for each video that it was asked for."""
    is_nested = isinstance(document, list) and all(isinstance(one, list) for one in document)
    return document if is_nested and document else None


def holds_many_videos(path: Path) -> bool:
    """Whether this is HowTo100M's `{video_id: {start, end, text}}`, or several transcripts."""
    if first_character(path) == "[":
        return len(_transcripts(read_json(path)) or ()) > 1
    first = next(read_members(path), None) if first_character(path) == "{" else ("", None)
    return first is None or "start" in _lower_keys(first[1])


def read_many(path: Path, skipped: Skipped) -> Iterator[Video]:
    if first_character(path) == "[":
        for number, segments in enumerate(read_json(path), 1):
            yield Video(f"{path.stem}-{number}", _cues(segments, f"{path}, transcript {number}", skipped))
        return
    for video_id, entry in read_members(path):
        where = f"{path}, video {video_id}"
        columns: list[Any] = [_lower_keys(entry).get(name) for name in ("start", "end", "text")]
        if not all(isinstance(column, list) for column in columns) or len(set(map(len, columns))) > 1:
            raise ScriptgraphError(f"{where}: `start`, `end` and `text` must be lists of one length. Correct them.")
        yield Video(video_id, make_cues(zip(*columns), where, skipped), source=on_youtube(video_id))


def _segments(document: Any) -> list[Any] | None:
    if isinstance(document, list):
        return (_transcripts(document) or [document])[0]
    lists = (_lower_keys(document).get(name) for name in ("segments", "transcription", "events"))
    return next((found for found in lists if isinstance(found, list)), None)


def _in_seconds(milliseconds: Any) -> Any:
    return milliseconds / 1000 if isinstance(milliseconds, int | float) else milliseconds


def _entry(segment: Any) -> dict[str, Any]:
    """A segment as `text`, `start`, and `end` or `duration`."""
    entry = _lower_keys(segment)
    if offsets := _lower_keys(entry.get("offsets")):  # whisper.cpp
        return entry | {"start": _in_seconds(offsets.get("from")), "end": _in_seconds(offsets.get("to"))}
    if "tstartms" in entry:  # YouTube's json3
        pieces = entry["segs"] if isinstance(entry.get("segs"), list) else []
        text = "".join(str(_lower_keys(piece).get("utf8", "")) for piece in pieces)
        start, duration = (_in_seconds(entry.get(name, 0)) for name in ("tstartms", "ddurationms"))
        return {"start": start, "duration": duration, "text": text}
    return entry


def is_transcript(path: Path) -> bool:
    """Downloads come with other JSON, such as comments, whose entries have no start."""
    segments = _segments(read_json(path)) if first_character(path) else []
    return segments is not None and (not segments or any("start" in _entry(segment) for segment in segments))


def _cues(segments: list[Any], where: str, skipped: Skipped) -> tuple[Cue, ...]:
    entries = list(map(_entry, segments))
    ending = "duration" if entries and "end" not in entries[0] else "end"
    for number, entry in enumerate(entries, 1):
        if not {"text", "start", ending} <= entry.keys():
            raise ScriptgraphError(
                f"{where}, cue {number}: it needs `text`, `start` and `{ending}`. Add what is missing."
            )
    raw = ((entry["start"], entry[ending], entry["text"]) for entry in entries)
    return make_cues(raw, where, skipped, lasting=ending == "duration")


def read_transcript(path: Path, skipped: Skipped) -> tuple[Cue, ...]:
    segments = _segments(read_json(path)) if first_character(path) else []
    if segments is None:
        raise ScriptgraphError(
            f"{path}: not captions. Give Whisper's JSON, HowTo100M's, or a list of {{text, start, duration}}."
        )
    return _cues(segments, str(path), skipped)


def read_caption_table(path: Path, skipped: Skipped) -> tuple[Cue, ...]:
    if not read_text(path).strip():  # which also holds it to the limit on one video's captions
        return ()
    rows = list(with_spans(read_rows(path, ("start", "end", "text"))))
    whole = all(row["start"].isdecimal() and row["end"].isdecimal() for row, _, _ in rows)
    unit = 1000 if rows and whole and median(end - start for _, start, end in rows) >= _MILLISECONDS else 1
    cues = (
        (start / unit, end / unit, "" if row["text"] in ("NaN", "nan") else row["text"]) for row, start, end in rows
    )
    return make_cues(cues, str(path), skipped)


def read_chapters(chapters: Any, where: str) -> tuple[Cue, ...]:
    """From yt-dlp's `.info.json`, without their numbers and without those that it made up a title for."""
    found = []
    for number, entry in enumerate(map(_lower_keys, chapters if isinstance(chapters, list) else ()), 1):
        start = seconds_of(entry.get("start_time"), f"{where}, chapter {number}")
        end = seconds_of(entry.get("end_time", start), f"{where}, chapter {number}")
        title = one_line(str(entry.get("title") or ""))
        title = re.sub(r"^(?:step ?\d+\W*|\d+[.)] )|^<Untitled.*", "", title, flags=re.I)
        if len(title) > MAX_STEP_LENGTH:
            raise ScriptgraphError(
                f"{where}, chapter {number}: its title is over {MAX_STEP_LENGTH:,} characters. Shorten it."
            )
        found += [Cue(start, max(start, end), title)] if title else []
    return tuple(sorted(found, key=lambda chapter: chapter.start))
