"""The tables of captions. They can be larger than memory, so only the videos asked for are loaded."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from operator import itemgetter
from pathlib import Path
from threading import Lock

import pyarrow.compute as pc
from more_itertools import map_reduce

from scriptgraph.records import Title, Video
from scriptgraph.storage.cache import captions_digest, pictures_digest
from scriptgraph.storage.disk import replacing
from scriptgraph.workspace import layout
from scriptgraph.workspace.tables import open_table, read_rows, read_table, write_table


@dataclass(frozen=True, slots=True)
class _Row:
    """The columns beside `video` are read for every video, so they are few."""

    video_id: str
    digest: str
    folder: str
    source: str
    video: Video
    pictures_digest: str = ""


def write_videos(folder: Path, videos: Iterable[Video], titles: Iterable[Title]) -> int:
    own_titles = []

    def row(video: Video) -> _Row:
        if video.title and (folder == layout.ARRIVALS or not video.recording):
            own_titles.append(Title(video.video_id, video.title))
        return _Row(video.video_id, captions_digest(video), video.folder, video.source, video, pictures_digest(video))

    with replacing(folder) as partial:
        count = write_table(partial / "captions.parquet", _Row, map(row, videos))
        write_table(partial / "titles.parquet", Title, chain(own_titles, titles))
    return count


class CaptionStore:
    """The videos of several folders. A video in a later folder replaces one with its id in an earlier.

    A later folder also has all the recordings of an earlier one, under their lasting ids.
    """

    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders = folders
        self._tables = [open_table(folder / "captions.parquet") for folder in folders]
        self._reading = Lock()
        self._places: dict[str, tuple[int, int]] = {}
        self.digests: dict[str, str] = {}
        self.folders: dict[str, str] = {}
        self.sources: dict[str, str] = {}
        self.pictures_digests: dict[str, str] = {}
        for number, table in enumerate(self._tables):
            for video in self.recorded:
                for by_id in (self._places, self.digests, self.folders, self.sources, self.pictures_digests):
                    by_id.pop(video, None)
            for group in range(table.num_row_groups):
                index = table.read_row_group(
                    group, ["video_id", "digest", "folder", "source", "pictures_digest"]
                ).to_pydict()
                self._places |= dict.fromkeys(index["video_id"], (number, group))
                self.digests |= zip(index["video_id"], index["digest"])
                self.folders |= filter(itemgetter(1), zip(index["video_id"], index["folder"]))
                self.sources |= filter(itemgetter(1), zip(index["video_id"], index["source"]))
                # An older table lacks the column.
                self.pictures_digests |= filter(itemgetter(1), zip(index["video_id"], index.get("pictures_digest", ())))

    @property
    def ids(self) -> set[str]:
        return set(self.digests)

    @property
    def recorded(self) -> set[str]:
        """The videos that have a recording on this machine."""
        return {video for video, source in self.sources.items() if "://" not in source}

    def titles(self) -> Iterator[Title]:
        for folder in self._folders:
            yield from read_table(folder / "titles.parquet", Title)

    def stream(self, video_ids: Iterable[str]) -> Iterator[Video]:
        """In the order in which they are stored."""
        for (number, group), wanted in sorted(map_reduce(video_ids, self._places.__getitem__).items()):
            with self._reading:
                rows = self._tables[number].read_row_group(group).filter(pc.field("video_id").isin(wanted))
            yield from (row.video for row in read_rows(rows, _Row))

    def load(self, video_ids: Sequence[str]) -> list[Video]:
        found = {video.video_id: video for video in self.stream(video_ids)}
        return [found[video] for video in video_ids]


def all_captions() -> CaptionStore:
    return CaptionStore([layout.VIDEOS, layout.ARRIVALS])
