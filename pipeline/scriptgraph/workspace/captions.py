"""The tables of captions. They can be larger than memory, so only the videos asked for are loaded."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import Any

import pyarrow.compute as pc
from more_itertools import map_reduce
from pydantic import TypeAdapter

from scriptgraph.records import Cue, Title, Video
from scriptgraph.storage.cache import digest
from scriptgraph.storage.disk import replacing
from scriptgraph.workspace import layout
from scriptgraph.workspace.tables import VideoFiles, open_table, read_table, write_table


@dataclass(frozen=True, slots=True)
class _Row:
    video_id: str
    digest: str
    start: list[float]
    end: list[float]
    text: list[str]
    chapters: tuple[Cue, ...] | None = None
    source: str = ""
    timed: bool | None = None  # true, unless it says otherwise
    on_screen: bool | None = None

    @property
    def video(self) -> Video:
        cues = tuple(map(Cue, self.start, self.end, self.text))
        return Video(
            self.video_id, cues, "", self.chapters or (), self.timed is not False, on_screen=bool(self.on_screen)
        )


def write_videos(folder: Path, videos: Iterable[Video], titles: Iterable[Title]) -> int:
    own_titles = []
    filed = []

    def row(video: Video) -> _Row:
        if video.title:
            own_titles.append(Title(video.video_id, video.title))
        if video.folder:
            filed.append(VideoFiles(video.video_id, video.folder, video.media))
        columns = ("start", "end", "text")
        content: dict[str, Any] = {name: [getattr(cue, name) for cue in video.cues] for name in columns}
        if video.chapters or not video.timed:
            content |= {"chapters": video.chapters, "timed": video.timed}
        content |= {"on_screen": True} if video.on_screen else {}
        return _Row(video.video_id, digest(content), source=video.source, **content)

    with replacing(folder) as partial:
        count = write_table(partial / "captions.parquet", _Row, map(row, videos))
        write_table(partial / "titles.parquet", Title, chain(own_titles, titles))
        write_table(partial / "files.parquet", VideoFiles, filed)
    return count


class CaptionStore:
    """The videos of several folders. A video in a later folder replaces one with its id in an earlier."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders = folders
        self._tables = [open_table(folder / "captions.parquet") for folder in folders]
        self._places: dict[str, tuple[int, int]] = {}
        self.digests: dict[str, str] = {}
        self.sources: dict[str, str] = {}
        for number, table in enumerate(self._tables):
            for group in range(table.num_row_groups):
                index = table.read_row_group(group, ["video_id", "digest", "source"]).to_pydict()
                self._places |= dict.fromkeys(index["video_id"], (number, group))
                self.digests |= dict(zip(index["video_id"], index["digest"]))
                self.sources |= filter(itemgetter(1), zip(index["video_id"], index.get("source", ())))

    def titles(self) -> Iterator[Title]:
        for folder in self._folders:
            yield from read_table(folder / "titles.parquet", Title)

    def load(self, video_ids: Iterable[str]) -> Iterator[Video]:
        adapter = TypeAdapter(_Row)
        for (number, group), wanted in sorted(map_reduce(video_ids, self._places.__getitem__).items()):
            rows = self._tables[number].read_row_group(group).filter(pc.field("video_id").isin(wanted))
            yield from (adapter.validate_python(row).video for row in rows.to_pylist())


def all_captions(root: Path = Path()) -> CaptionStore:
    return CaptionStore([root / folder for folder in (layout.VIDEOS, layout.ARRIVALS, layout.TRANSCRIPTS)])


def read_filed(folder: Path) -> list[VideoFiles]:
    return list(read_table(folder / "files.parquet", VideoFiles))
