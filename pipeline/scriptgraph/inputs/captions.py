"""Files and folders of videos: their captions where they have any, and else the recordings to be transcribed."""

import os
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs.files import Skipped, files_in, read_json
from scriptgraph.inputs.media import is_recording
from scriptgraph.inputs.subtitles import has_times, is_from_the_screen, read_plain, read_srt, read_vtt
from scriptgraph.inputs.tables import find_header
from scriptgraph.inputs.tracks import INFO, Files, by_video, fullest, parse_name
from scriptgraph.inputs.transcripts import (
    holds_many_videos,
    is_transcript,
    read_caption_table,
    read_chapters,
    read_many,
    read_transcript,
)
from scriptgraph.records import Cue, Video
from scriptgraph.storage.cache import Cache, digest_files
from scriptgraph.storage.versions import result_key

# In order of preference, where a video has several tracks.
READERS: dict[str, Callable[[Path, Skipped], tuple[Cue, ...]]] = {
    ".vtt": read_vtt,
    ".srt": read_srt,
    ".json": read_transcript,
    ".json3": read_transcript,
    ".csv": read_caption_table,
    ".tsv": read_caption_table,
    ".txt": read_plain,
}


def _is_captions(file: Path, named: bool) -> bool:
    """A file that the user `named` is read as captions whatever it holds, so that they learn what is wrong with it."""
    reader = READERS.get(file.suffix.lower())
    if reader is read_caption_table:
        return not find_header(file, ("video", "title"))
    if reader is read_transcript:
        return not file.name.lower().endswith(".live_chat.json") and (named or is_transcript(file))
    return reader is not None


class _Scan:
    """The files below some paths, sorted by video."""

    def __init__(self, skipped: Skipped, unreadable: list[str] | None, cache: Cache | None) -> None:
        self.skipped = skipped
        self._unreadable = unreadable
        self._cache = cache
        self.found: dict[tuple[Path, str], Files] = {}
        self.collections: list[Path] = []

    @contextmanager
    def noting_faults(self) -> Iterator[None]:
        try:
            yield
        except ScriptgraphError as error:
            if self._unreadable is None:
                raise
            self._unreadable.append(str(error))

    def cues(self, track: Path) -> tuple[Cue, ...]:
        reader = READERS[track.suffix.lower()]
        if not self._cache:
            return reader(track, self.skipped)

        def read() -> tuple[tuple[Cue, ...], Skipped]:
            return reader(track, skipped := Skipped()), skipped

        key = result_key("captions", os.fsencode(track).hex(), digest_files(track))
        cues, skipped = self._cache.remember(key, tuple[tuple[Cue, ...], Skipped], read)
        self.skipped.include(skipped)
        return cues

    def _files(self, file: Path, folder: Path) -> Files:
        stem = parse_name(file).stem
        if (folder, stem) not in self.found:
            files = self.found[folder, stem] = Files(folder, stem)
            if (beside := file.with_name(stem + INFO)).exists() and isinstance(info := read_json(beside), dict):
                files.info = {key: info.get(key) for key in ("id", "title", "chapters", "subtitles", "webpage_url")}
        return self.found[folder, stem]

    def add(self, file: Path, folder: Path, named: bool) -> None:
        if file.name.lower().endswith(INFO):
            self._files(file, folder)
        elif file.suffix.lower() not in READERS and is_recording(file):
            self._files(file, folder).media.append(file)
        elif file.suffix.lower() == ".json" and holds_many_videos(file):
            self.collections.append(file)
        elif _is_captions(file, named):
            self._files(file, folder).tracks.append(file)
        elif named:
            raise ScriptgraphError(
                f"{file}: not a caption file or a recording. Give a recording, or one of: {' '.join(READERS)}."
            )
        else:
            self.skipped.add("not a caption file", file)

    def drop_stray_text(self, named: Iterable[Path]) -> None:
        """A text file among timed captions or recordings is a note, unless its name ties it to a video."""
        plain = [
            files for files in self.found.values() if all(track.suffix.lower() == ".txt" for track in files.tracks)
        ]
        loose = {id(files): files for files in plain if not (files.media or files.info or files.has_own_id)}
        timed = {files.folder for files in self.found.values() if id(files) not in loose}
        for files in loose.values():
            among_videos = files.folder in timed or self.collections or (timed and len(files.folder.parts) < 2)
            if among_videos and set(files.tracks).isdisjoint(named):
                for track in files.tracks:
                    self.skipped.add("text file that belongs to no video", track)
                files.tracks.clear()


def _read_video(video_id: str, files: Files, scan: _Scan) -> Video | None:
    video = Video(video_id, (), files.title, folder=files.folder.as_posix(), source=files.source)
    read = False
    for track in files.best_tracks(list(READERS)):
        if video.cues:
            scan.skipped.add("another track of the same video", track)
            continue
        with scan.noting_faults():
            timed = track.suffix.lower() != ".txt" or has_times(track)
            video = replace(video, cues=scan.cues(track), timed=timed, on_screen=is_from_the_screen(track))
            read = True
            if not video.cues:
                scan.skipped.add("captions without speech", track)
    with scan.noting_faults():
        video = replace(video, chapters=read_chapters(files.info.get("chapters"), f"{files.folder / files.stem}{INFO}"))
    if not video.cues and files.media:
        video = replace(video, media=str(fullest(files.media)), timed=True)
    return video if read or video.chapters or video.media else None


def read_captions(
    paths: Iterable[Path],
    skipped: Skipped,
    unreadable: list[str] | None = None,
    side_by_side: bool = False,
    leave: Container[Path] = (),
    cache: Cache | None = None,
) -> Iterator[Video]:
    """Every video once. One that has no captions names its `media`, if it has a recording.

    Given the list `unreadable`, a bad file is noted there and the others are still read. Folders that lie
    `side_by_side` are read as one tree, as a workspace's captions and recordings are.
    The files to `leave` are read elsewhere.
    """
    scan = _Scan(skipped, unreadable, cache)
    paths = list(paths)
    for path in paths:
        for file in (file for file in files_in(path, skipped) if file not in leave):
            with scan.noting_faults():
                inside = path.is_dir() and (side_by_side or len(paths) == 1)
                scan.add(file, file.parent.relative_to(path) if inside else file.parent, named=file == path)
    scan.drop_stray_text(paths)

    seen: set[str] = set()
    wanted = [files for files in scan.found.values() if files.tracks or files.media or files.info.get("chapters")]
    silent: dict[str, Video] = {}
    for video_id, files in by_video(wanted).items():
        if (video := _read_video(video_id, files, scan)) and video.cues:
            seen.add(video_id)
            yield video
        elif video:
            silent[video_id] = video  # a collection may have its captions
    for file in scan.collections:
        with scan.noting_faults():
            yield from _unseen(file, seen, silent, skipped)
    yield from (video for video_id, video in silent.items() if video_id not in seen)


def _unseen(file: Path, seen: set[str], silent: Mapping[str, Video], skipped: Skipped) -> Iterator[Video]:
    for video in read_many(file, skipped):
        if video.video_id in seen:
            skipped.add("another track of the same video", f"{file}, video {video.video_id}")
        else:
            seen.add(video.video_id)
            yield replace(silent[video.video_id], cues=video.cues, media="") if video.video_id in silent else video
