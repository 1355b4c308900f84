"""A recording is known by its content, so one that is moved or renamed keeps its id, and with that its corrections."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from pydantic import BaseModel

from scriptgraph.inputs.files import read_stored
from scriptgraph.progress import log
from scriptgraph.records import Video
from scriptgraph.storage.cache import sampled_digest
from scriptgraph.storage.disk import link, write_json
from scriptgraph.storage.versions import FORMATS
from scriptgraph.workspace import layout

_KIND = "list of recordings"
_LEVELS_UP = 2  # folders above a lost recording's place that are searched for it
_MOST_FILES = 200_000


@dataclass(frozen=True, slots=True)
class _Known:
    video_id: str
    title: str
    path: str


class _Stored(BaseModel):
    recordings: dict[str, _Known] = {}  # by mark


def _known() -> dict[str, _Known]:
    return read_stored(_Stored, _KIND, layout.RECORDINGS).recordings


def first_ids() -> set[str]:
    return {one.video_id for one in _known().values()}


def with_first_ids(videos: Collection[Video]) -> list[Video]:
    """A file that is recorded anew under its name is still the same video. This also writes down the new ones."""
    known = _known()
    first_at = {one.path: one.video_id for one in known.values()}
    marks = {video.source: sampled_digest(Path(video.source)) for video in videos if video.recording}
    found: dict[str, Video] = {}
    others = []
    for video in videos:
        mark = marks.get(video.source, "")
        first = known.get(mark)
        if (
            first
            and first.video_id not in found
            and (first.path == video.source or sampled_digest(Path(first.path)) != mark)
        ):
            found[first.video_id] = replace(video, video_id=first.video_id, title=first.title or video.title)
        else:
            others.append(video)
    for video in others:
        moved = found.get(video.video_id)
        if moved and not video.recording:  # the captions that it has left behind
            found[video.video_id] = replace(video, source=moved.source) if moved.media else moved
            continue
        wanted = (first_at.get(video.source), video.video_id, video.source)
        free = next(name for name in wanted if name and name not in found)
        found[free] = replace(video, video_id=free)

    absent = {mark: one for mark, one in known.items() if one.video_id not in found}
    recorded = [video for video in reversed(found.values()) if video.recording]
    present = {marks[video.source]: _Known(video.video_id, video.title, video.source) for video in recorded}
    write_json(layout.RECORDINGS, {"format": FORMATS[_KIND], "recordings": dict(sorted((absent | present).items()))})
    return list(found.values())


def _files_near(folders: Iterable[Path]) -> Iterator[Path]:
    walked = (Path(root, name) for folder in folders for root, _, names in os.walk(folder) for name in names)
    return (file for file in islice(walked, _MOST_FILES) if not file.is_symlink())


def mend_links(places: Sequence[Path] = ()) -> None:
    """Where a link leads nowhere, look for its recording: in these places, or else around where it was."""
    lost = [path for path in sorted(layout.MEDIA.rglob("*")) if path.is_symlink() and not path.exists()]
    if not lost:
        return
    marks = {one.path: mark for mark, one in _known().items()}
    wanted = {marks.get(path.as_posix(), path.as_posix()): path for path in lost}  # one that was never read has no mark
    sizes = {mark.partition("-")[0] for mark in wanted}
    above = (folder for path in lost for folder in path.readlink().parents[: _LEVELS_UP + 1] if len(folder.parts) > 2)
    for file in _files_near(places or sorted(set(above), key=lambda folder: -len(folder.parts))):
        mark = sampled_digest(file) if str(file.stat().st_size) in sizes else ""
        if path := wanted.pop(mark, None):
            link(path, file.resolve())
            log.info("%s has moved to %s", path, file)
        if not wanted:
            return
    told = "%d recordings are lost (first %s). Run `scriptgraph check --moved-to DIR`, or delete their links."
    log.warning(told, len(wanted), min(wanted.values()))
