"""The tables of captions. They can be larger than memory, so only the videos asked for are loaded."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa

from scriptgraph.files.digests import digest
from scriptgraph.files.disk import replacing
from scriptgraph.records import Cue, Title, Video
from scriptgraph.workspace import layout
from scriptgraph.workspace.tables import Filed, open_table, read_table, write_rows, write_table

_TIMES = pa.list_(pa.float64())
_COLUMNS = {
    "video_id": pa.string(),
    "digest": pa.string(),
    "start": _TIMES,
    "end": _TIMES,
    "text": pa.list_(pa.string()),
    "chapters": pa.list_(pa.struct({"start": pa.float64(), "end": pa.float64(), "text": pa.string()})),
    "source": pa.string(),
    "timed": pa.bool_(),
}


def write_videos(folder: Path, videos: Iterable[Video], titles: Iterable[Title]) -> int:
    own_titles, filed = [], []

    def row(video: Video) -> dict[str, Any]:
        if video.title:
            own_titles.append(Title(video.video_id, video.title))
        cues: dict[str, Any] = {name: [getattr(cue, name) for cue in video.cues] for name in ("start", "end", "text")}
        if video.folder:
            filed.append(Filed(video.video_id, video.folder, video.media))
        cues |= (
            {"chapters": list(map(asdict, video.chapters)), "timed": video.timed}
            if video.chapters or not video.timed
            else {}
        )
        return {"video_id": video.video_id, "digest": digest(cues), "source": video.source, **cues}

    with replacing(folder) as partial:
        count = write_rows(partial / "captions.parquet", _COLUMNS, map(row, videos))
        write_table(partial / "titles.parquet", Title, chain(own_titles, titles))
        write_table(partial / "files.parquet", Filed, filed)
    return count


class Captions:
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
                self.sources |= {
                    video: source for video, source in zip(index["video_id"], index.get("source", ())) if source
                }

    def titles(self) -> Iterator[Title]:
        for folder in self._folders:
            yield from read_table(folder / "titles.parquet", Title)

    def load(self, video_ids: Iterable[str]) -> Iterator[Video]:
        groups = defaultdict(set)
        for video_id in video_ids:
            groups[self._places[video_id]].add(video_id)
        for (number, group), wanted in sorted(groups.items()):
            rows = self._tables[number].read_row_group(group)
            places = [place for place, video_id in enumerate(rows["video_id"].to_pylist()) if video_id in wanted]
            for row in rows.take(places).to_pylist():
                cues, chapters = map(Cue, row["start"], row["end"], row["text"]), row.get("chapters") or ()
                yield Video(
                    row["video_id"],
                    tuple(cues),
                    "",
                    tuple(Cue(**one) for one in chapters),
                    row.get("timed") is not False,
                )


def all_captions(root: Path = Path()) -> Captions:
    return Captions([root / folder for folder in (layout.VIDEOS, layout.ARRIVALS, layout.TRANSCRIPTS)])


def read_filed(folder: Path) -> list[Filed]:
    return list(read_table(folder / "files.parquet", Filed))
