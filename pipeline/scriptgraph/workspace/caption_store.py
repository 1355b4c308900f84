"""The tables of captions. They can be larger than memory, so only the videos asked for are loaded."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from threading import Lock

from more_itertools import map_reduce

from scriptgraph.records import Title, Video, by_video, is_a_file
from scriptgraph.storage.cache import adapter_for, captions_digest, pictures_digest
from scriptgraph.storage.disk import replacing
from scriptgraph.workspace import layout
from scriptgraph.workspace.tables import open_table, read_table, write_table

_INDEX = ["video_id", "digest", "folder", "source", "pictures_digest"]


@dataclass(frozen=True, slots=True)
class Entry:
    """A row of the table. All but `video` is read for every video, so the columns are few."""

    video_id: str
    digest: str  # of its captions
    folder: str
    source: str
    pictures_digest: str = ""
    video: Video | None = None


def write_videos(folder: Path, videos: Iterable[Video], titles: Iterable[Title]) -> int:
    own_titles = []

    def entry(video: Video) -> Entry:
        if video.title and (folder == layout.ARRIVALS or not video.recording):
            own_titles.append(Title(video.video_id, video.title))
        return Entry(video.video_id, captions_digest(video), video.folder, video.source, pictures_digest(video), video)

    with replacing(folder) as partial:
        count = write_table(partial / "captions.parquet", Entry, map(entry, videos))
        write_table(partial / "titles.parquet", Title, chain(own_titles, titles))
    return count


class CaptionStore:
    """The videos of several folders. A video in a later folder replaces one with its id in an earlier.

    A later folder also has all the recordings of an earlier one, under their lasting ids.
    """

    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders = folders
        self._reading = Lock()
        self._places = {}  # each video's table, and its group of rows there
        self.entries: dict[str, Entry] = {}
        for folder in folders:
            table = open_table(folder / "captions.parquet")
            self.entries = {video: entry for video, entry in self.entries.items() if not is_a_file(entry.source)}
            for group in range(table.num_row_groups):
                for entry in map(Entry, *table.read_row_group(group, _INDEX).to_pydict().values()):
                    self._places[entry.video_id] = table, group
                    self.entries[entry.video_id] = entry

    def titles(self) -> Iterator[Title]:
        for folder in self._folders:
            yield from read_table(folder / "titles.parquet", Title)

    def stream(self, video_ids: Iterable[str]) -> Iterator[Video]:
        """Those that are stored together come together."""
        for (table, group), wanted in map_reduce(video_ids, self._places.__getitem__, reducefunc=set).items():
            with self._reading:
                videos = table.read_row_group(group)["video"]
            yield from (
                adapter_for(Video).validate_python(row.as_py()) for row in videos if row["video_id"].as_py() in wanted
            )

    def load(self, video_ids: Sequence[str]) -> list[Video]:
        found = by_video(self.stream(video_ids))
        return [found[video] for video in video_ids]


def all_captions() -> CaptionStore:
    return CaptionStore([layout.VIDEOS, layout.ARRIVALS])
