"""Caption files and folders: which reader, which video, which title, and one track for each video."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from scriptgraph.core.errors import ScriptgraphError
from scriptgraph.core.records import Cue, Video
from scriptgraph.sources.json_files import read_json
from scriptgraph.sources.subtitles import read_srt, read_vtt
from scriptgraph.sources.tables import find_header
from scriptgraph.sources.text import Skipped, files_in
from scriptgraph.sources.transcripts import holds_many_videos, read_caption_table, read_howto100m, read_transcript

# In order of preference, where a video has several tracks.
READERS: dict[str, Callable[[Path, Skipped], tuple[Cue, ...]]] = {
    ".vtt": read_vtt,
    ".srt": read_srt,
    ".json": read_transcript,
    ".csv": read_caption_table,
    ".tsv": read_caption_table,
}
_NAME = re.compile(r"(?P<stem>.+?)(?:\.(?P<language>[A-Za-z]{2}(?:-[A-Za-z0-9]+)*))?", re.DOTALL)


@dataclass(frozen=True, slots=True, order=True)
class _Track:
    video_id: str
    rank: tuple[bool, bool, int]
    path: Path
    title: str


def _track(path: Path) -> _Track:
    name = _NAME.fullmatch(path.stem)
    assert name
    stem, language = name["stem"], (name["language"] or "en").lower()
    printable = stem.encode(errors="replace").decode()
    named = re.fullmatch(r"(.*?)\s*\[([^\[\]\s]+)\]", printable)
    title, video_id = named.groups() if named else (printable if " " in printable else "", printable)
    if (info_file := path.with_name(f"{stem}.info.json")).exists() and isinstance(info := read_json(info_file), dict):
        title, video_id = str(info.get("title") or title), str(info.get("id") or video_id)
    rank = (language.split("-")[0] != "en", language != "en", list(READERS).index(path.suffix.lower()))
    return _Track(video_id, rank, path, title)


def _is_captions(file: Path) -> bool:
    suffix = file.suffix.lower()
    if suffix not in READERS or file.name.lower().endswith((".info.json", ".live_chat.json")):
        return False
    return READERS[suffix] is not read_caption_table or not find_header(file, ("video", "title"))


def read_captions(paths: Iterable[Path], skipped: Skipped, unreadable: list[str] | None = None) -> Iterator[Video]:
    """Every video once. Given the list `unreadable`, a bad file is noted there and the others are still read."""

    @contextmanager
    def noting_faults() -> Iterator[None]:
        try:
            yield
        except ScriptgraphError as error:
            if unreadable is None:
                raise
            unreadable.append(str(error))

    tracks, collections = [], []
    for path in paths:
        for file in files_in(path):
            with noting_faults():
                if _is_captions(file):
                    if holds_many_videos(file):
                        collections.append(file)
                    else:
                        tracks.append(_track(file))
                elif file == path and not file.name.endswith(".info.json"):
                    raise ScriptgraphError(f"{file}: not a caption file. Give one of: {' '.join(READERS)}.")
                elif not file.name.endswith(".info.json"):
                    skipped.add("not a caption file", file)

    seen: set[str] = set()
    for track in sorted(tracks):
        if track.video_id in seen:
            skipped.add("another track of the same video", track.path)
            continue
        with noting_faults():
            cues = READERS[track.path.suffix.lower()](track.path, skipped)
            seen.add(track.video_id)
            yield Video(track.video_id, cues, track.title)
    for file in collections:
        with noting_faults():
            for video in read_howto100m(file, skipped):
                if video.video_id in seen:
                    skipped.add("another track of the same video", f"{file}, video {video.video_id}")
                else:
                    seen.add(video.video_id)
                    yield video
