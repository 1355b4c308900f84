"""Files and folders of videos: their captions where they have any, and else the recordings to be transcribed.

Every command reads its videos here. A file that may hold a video is read or refused, and never passed over.
"""

import re
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from more_itertools import map_reduce

from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs.cues import make_cues
from scriptgraph.inputs.documents import DOCUMENTS, is_mostly_lists, read_document
from scriptgraph.inputs.files import Skipped, as_text, files_in, read_json, suffix_of
from scriptgraph.inputs.frames import FEATURES, read_features
from scriptgraph.inputs.media import is_recording
from scriptgraph.inputs.subtitles import (
    has_times,
    is_from_the_screen,
    read_plain,
    read_styled_subtitles,
    read_subtitles,
)
from scriptgraph.inputs.tables import SUFFIXES, find_header
from scriptgraph.inputs.tracks import INFO, MIN_UNIQUE_ID_LENGTH, Files, fullest, parse_name
from scriptgraph.inputs.transcripts import (
    holds_many_videos,
    read_caption_table,
    read_chapters,
    read_many,
    read_transcript,
)
from scriptgraph.records import Video

# In order of preference, where a video has several tracks.
READERS = {
    suffix: reader
    for reader, suffixes in {
        read_subtitles: ".vtt .srt .sbv",
        read_transcript: ".json .json3",
        read_styled_subtitles: ".ttml .dfxp .itt .srv3 .srv2 .srv1 .xml .ass .ssa .smi .sami",
        read_caption_table: ".csv .tsv",
        read_plain: ".txt .lrc .md .markdown .docx",
    }.items()
    for suffix in suffixes.split()
}
_NO_VIDEO = r"""(?ix)
    (?:\w+[ _-])? (?:read[ _-]?me|notes?|to[ _-]?do|licen[sc]e|changelog|steps|tasks|list|urls|links|archive|cookies)
        [\d _-]* \.(?:txt|md|docx?|rtf|odt)
    | .*\.(?:comments\.json|live_chat\.json|part|ytdl)  # what yt-dlp leaves
"""
_UNREAD_FORMAT = r"(?i)\.(?:scc|mcc|stl|sub|cap|sup|pac|usf|rtf|doc|odt)$|transcript.*\.(?:pdf|html?|xlsx)$"
_SIGNS_OF_SPEECH = rb"""(?isx)
    (?!.*"(?:steps|denied|database)":)  # graphs, results and labels have times and words too
        (?=.*"(?:t?start|begin|from|offset|time|ts)\w*"\s*:) .*"(?:text|transcript|word|content|value|caption)\w*"\s*:
    | \W*"(?:text|transcript|wireMagic|events)"
    | .*<(?:tt|transcript|timedtext)[ >:]
    | .*\d:\d\d[.,]\d+[ ]-->[ ]\d
"""
_MIN_TRANSCRIPT_WORDS = 15


@contextmanager
def _noting_faults(unreadable: list[str] | None) -> Iterator[None]:
    try:
        yield
    except ScriptgraphError as error:
        if unreadable is None:
            raise
        unreadable.append(as_text(error))


def is_about_videos(table: Path) -> bool:
    """Whether it is a table of titles or labels."""
    return any(find_header(table, ("video", column)) for column in ("title", "label", "taskid"))


def _may_be_captions(file: Path) -> bool:
    """False for what plainly is no video: a list, a procedure, a table about videos, a picture."""
    suffix = suffix_of(file)
    if re.fullmatch(_NO_VIDEO, file.name) or (suffix in SUFFIXES and is_about_videos(file)):
        return False
    if READERS.get(suffix) is read_plain:
        text = read_document(file)
        return has_times(file) or not (is_mostly_lists(text) or (suffix in DOCUMENTS and re.search(r"(?m)^#+ ", text)))
    if (suffix in READERS and suffix not in (".json", ".xml")) or re.search(_UNREAD_FORMAT, file.name):
        return True
    with file.open("rb") as raw:
        return bool(re.match(_SIGNS_OF_SPEECH, raw.read(2**16).replace(b"\0", b"")))


def _is_a_jotting(files: Files) -> bool:
    """A few words without times, which nothing ties to a video."""
    return not (files.media or files.features or files.info or files.own_id) and all(
        READERS.get(suffix_of(track)) is read_plain
        and len(read_document(track).split()) < _MIN_TRANSCRIPT_WORDS
        and not has_times(track)
        for track in files.tracks
    )


def _info(file: Path) -> dict[str, Any]:
    """Only what is used of yt-dlp's, since the rest is large."""
    info = read_json(file) if file.exists() else None
    used = "id title chapters subtitles webpage_url".split()
    return {key: info.get(key) for key in used} if isinstance(info, dict) else {}


def _by_id(found: list[Files], named: set[Path], skipped: Skipped) -> Iterator[tuple[str, Files]]:
    """A jotting beside or above other videos is a note. Where videos share an id, each is known by its path."""
    sure = {files for files in found if named & set(files.tracks) or not _is_a_jotting(files)}
    with_videos = {folder for files in sure for folder in files.place.parents}
    for video_id, namesakes in map_reduce(found, lambda files: files.own_id or files.place.name).items():
        for files in namesakes:
            if files in sure or files.place.parent not in with_videos:
                yield files.place.as_posix() if len(namesakes) > 1 else video_id, files
            else:
                skipped.add("short note beside the videos", files.tracks[0])


def _read_video(video_id: str, files: Files, skipped: Skipped) -> Video:
    chapters = read_chapters(files.info.get("chapters"), f"{files.place}{INFO}")
    video = Video(
        video_id,
        (),
        files.title,
        chapters,
        folder=files.place.parent.as_posix(),
        source=files.source,
        features=files.features,
        has_own_id=files.has_unique_id,
    )
    for track in files.best_tracks(list(READERS)):
        reader = READERS.get(suffix_of(track))
        if video.cues or (files.media and not reader):
            skipped.add("another track of the same video", track)
        elif not reader:
            raise ScriptgraphError(
                f"{track}: not a caption file or a recording in a format that scriptgraph reads. "
                f"If it is a transcript, save it as one of {' '.join(READERS)}. If it is no video, move it."
            )
        elif cues := make_cues(reader(track), track, skipped):
            timed = reader is not read_plain or has_times(track)
            video = replace(video, cues=cues, timed=timed, on_screen=is_from_the_screen(track))
        else:
            skipped.add("captions without speech", track)
    if video.cues or not files.media:
        return video
    if fullest(files.media).as_posix() != video.source:
        raise ScriptgraphError(f"{video.source}: its name is not UTF-8. Rename it.")
    if len(files.media) > 1:
        skipped.add("further recording of a video, whose fullest is taken", video.source)
    return replace(video, media=video.source)


def read_captions(
    paths: Iterable[Path],
    skipped: Skipped,
    unreadable: list[str] | None = None,
    side_by_side: bool = False,
    leave: Container[Path] = (),
) -> Iterator[Video]:
    """Every video once. One that has no captions names its `media`, if it has a recording.

    Args:
        paths: Files and folders. A file that is named here is read as a video, whatever it seems to be.
        skipped: Counts the files that are no videos, and the tracks that were not needed.
        unreadable: Given this list, a bad file is noted there and the others are still read.
        side_by_side: The folders are one tree, as a workspace's captions and recordings are.
        leave: Files that are read elsewhere, such as the list of steps.
    """
    paths = list(paths)
    found: dict[object, Files] = {}
    collections = []

    def files_of(file: Path, path: Path) -> Files:
        folder = file.parent.relative_to(path) if file != path and (side_by_side or len(paths) == 1) else file.parent
        stem = parse_name(file).stem
        files = Files(Path(as_text(folder / stem)), _info(file.with_name(stem + INFO)))
        first = found.setdefault(files.identity, files)
        first.info = first.info or files.info
        return first

    for path in paths:
        for file in (file for file in files_in(path, skipped) if file not in leave):
            with _noting_faults(unreadable):
                if file.name.lower().endswith(INFO):
                    files_of(file, path)
                elif file.suffix == FEATURES:
                    read_features(file)  # to refuse a bad one now
                    files_of(file, path).features = file.as_posix()
                elif suffix_of(file) not in READERS and is_recording(file):
                    files_of(file, path).media.append(file)
                elif suffix_of(file) == ".json" and holds_many_videos(file):
                    collections.append(file)
                elif file == path or _may_be_captions(file):
                    files_of(file, path).tracks.append(file)
                else:
                    skipped.add("not a caption file", file)
    with _noting_faults(unreadable):
        skipped.refuse_broken_links()

    seen: set[str] = set()
    silent: dict[str, Video] = {}
    wanted = [
        files for files in found.values() if files.tracks or files.media or files.features or files.info.get("chapters")
    ]
    for video_id, files in sorted(dict(_by_id(wanted, set(paths), skipped)).items()):
        with _noting_faults(unreadable):
            video = _read_video(video_id, files, skipped)
            if video.cues:
                seen.add(video_id)
                yield video
            else:
                silent[video_id] = video  # a collection may have its captions
    for file in collections:
        with _noting_faults(unreadable):
            for video in read_many(file, skipped):
                if video.video_id in seen and len(video.video_id) < MIN_UNIQUE_ID_LENGTH:
                    yield replace(video, video_id=as_text(file / video.video_id))
                elif video.video_id in seen:
                    skipped.add("another track of the same video", f"{file}, video {video.video_id}")
                else:
                    seen.add(video.video_id)
                    yield replace(silent.pop(video.video_id, video), cues=video.cues, media="")
    yield from silent.values()
