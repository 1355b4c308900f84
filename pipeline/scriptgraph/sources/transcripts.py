"""Captions in JSON and CSV: HowTo100M's two layouts, Whisper's, and `{text, start, duration}` lists."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scriptgraph.core.errors import ScriptgraphError
from scriptgraph.core.records import Cue, Video
from scriptgraph.sources.cues import make_cues
from scriptgraph.sources.json_files import first_character, read_json, read_members
from scriptgraph.sources.tables import read_rows, with_spans
from scriptgraph.sources.text import Skipped


def _lower_keys(entry: Any) -> dict[str, Any]:
    return {key.lower(): value for key, value in entry.items()} if isinstance(entry, dict) else {}


def holds_many_videos(path: Path) -> bool:
    """Whether this is HowTo100M's `{video_id: {start, end, text}}`."""
    if path.suffix.lower() != ".json" or first_character(path) != "{":
        return False
    return all(
        isinstance(value, dict) and "start" in _lower_keys(value) for _, (_, value) in zip([0], read_members(path))
    )


def read_howto100m(path: Path, skipped: Skipped) -> Iterator[Video]:
    for video_id, entry in read_members(path):
        where = f"{path}, video {video_id}"
        columns: list[Any] = [_lower_keys(entry).get(name) for name in ("start", "end", "text")]
        if not all(isinstance(column, list) for column in columns) or len(set(map(len, columns))) > 1:
            raise ScriptgraphError(f"{where}: `start`, `end` and `text` must be lists of one length. Correct them.")
        yield Video(video_id, make_cues(zip(*columns), where, skipped))


def read_transcript(path: Path, skipped: Skipped) -> tuple[Cue, ...]:
    document = read_json(path)
    segments = document if isinstance(document, list) else _lower_keys(document).get("segments")
    if not isinstance(segments, list):
        raise ScriptgraphError(
            f"{path}: not captions. Give Whisper's JSON, HowTo100M's, or a list of {{text, start, duration}}."
        )
    entries = [_lower_keys(segment) for segment in segments]
    ending = "duration" if entries and "end" not in entries[0] else "end"
    for number, entry in enumerate(entries, 1):
        if not {"text", "start", ending} <= entry.keys():
            raise ScriptgraphError(
                f"{path}, cue {number}: it needs `text`, `start` and `{ending}`. Add what is missing."
            )
    raw = ((entry["start"], entry[ending], entry["text"]) for entry in entries)
    return make_cues(raw, str(path), skipped, lasting=ending == "duration")


def read_caption_table(path: Path, skipped: Skipped) -> tuple[Cue, ...]:
    rows = with_spans(read_rows(path, ("start", "end", "text")))
    cues = ((start, end, "" if row["text"] in ("NaN", "nan") else row["text"]) for row, start, end in rows)
    return make_cues(cues, str(path), skipped)
