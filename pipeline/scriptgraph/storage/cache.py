"""The cache, and its keys: digests of values and of files.

It has sixteen SQLite shards. A key's shard never changes, and any of them may be deleted.
"""

import hashlib
import json
import sqlite3
import threading
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import cache, partial
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeVar

from more_itertools import map_reduce
from pydantic import TypeAdapter

from scriptgraph.errors import ScriptgraphError
from scriptgraph.progress import log
from scriptgraph.records import Video
from scriptgraph.storage.disk import as_plain, to_json

_SAMPLED_BYTES = 2**18


def digest(*values: Any) -> str:
    return hashlib.sha256(to_json(values).encode()).hexdigest()[:32]


def captions_digest(video: Video) -> str:
    """The same for copies of one video, whatever they are named. It is empty for a video without words."""
    cues = [(cue.start, cue.end, cue.text) for cue in video.cues]
    return digest(cues, video.chapters, video.timed, video.on_screen) if cues or video.chapters else ""


def sampled_digest(path: Path) -> str:
    """Its size and a digest of a few places, since reading gigabytes would take minutes. Empty if it is no file."""
    if not path.is_file():
        return ""
    size = path.stat().st_size
    sample = hashlib.sha256()
    with path.open("rb") as file:
        for quarter in range(5):
            file.seek(max(size - _SAMPLED_BYTES, 0) * quarter // 4)
            sample.update(file.read(_SAMPLED_BYTES))
    return f"{size}-{sample.hexdigest()[:16]}"


def pictures_digest(video: Video) -> str:
    """Of its features or its recording. It is empty for a video with neither."""
    if video.features:
        return digest_files(Path(video.features))
    return video.recording and sampled_digest(Path(video.recording))


def digest_files(*paths: Path) -> str:
    """A digest of files' content, for keys that must change when a file does."""
    digests = []
    for path in paths:
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    return digest(digests)


T = TypeVar("T")
_SHARDS = "0123456789abcdef"
_in_use = threading.Lock()  # so that no thread removes a damaged shard that another has just made anew
adapter_for: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def _today() -> int:
    return int(time.time() // 86_400)


class Cache:
    """Without a folder, it keeps nothing."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder

    def _using(self, shard: str, work: Callable[[sqlite3.Connection], T]) -> T:
        assert self.folder
        self.folder.mkdir(parents=True, exist_ok=True)
        path = self.folder / f"{shard}.sqlite"

        def attempt() -> T:
            with closing(sqlite3.connect(path, timeout=600)) as connection, connection:
                connection.execute("PRAGMA synchronous = OFF")  # checksums catch what a power cut tears
                connection.execute("CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, used, checksum, value)")
                return work(connection)

        with _in_use:
            try:
                return attempt()
            except sqlite3.DatabaseError as error:
                if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                    raise ScriptgraphError(f"{path}: {error}. Make room on the disk and run again.") from None
            log.warning("%s is damaged; what it held will be computed again", path)
            path.unlink(missing_ok=True)
            return attempt()

    def get(self, keys: Iterable[str]) -> dict[str, bytes]:
        found: dict[str, bytes] = {}

        def read(own: list[str], connection: sqlite3.Connection) -> None:
            for key in own:
                row = connection.execute("SELECT used, checksum, value FROM entries WHERE key = ?", (key,)).fetchone()
                if row and isinstance(row[2], bytes) and zlib.crc32(row[2]) == row[1]:
                    found[key] = row[2]
                    if row[0] != _today():
                        connection.execute("UPDATE entries SET used = ? WHERE key = ?", (_today(), key))

        for shard, own in map_reduce(keys if self.folder else (), itemgetter(0)).items():
            self._using(shard, partial(read, own))
        return found

    def put(self, entries: dict[str, bytes]) -> None:
        def write(own: list[str], connection: sqlite3.Connection) -> None:
            rows = ((key, _today(), zlib.crc32(entries[key]), entries[key]) for key in own)
            connection.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?)", rows)

        for shard, own in map_reduce(entries if self.folder else (), itemgetter(0)).items():
            self._using(shard, partial(write, own))

    def map(
        self, keys: Sequence[str], items: Sequence[T], compute: Callable[[list[T]], Iterable[bytes]]
    ) -> Iterator[bytes]:
        """The value under each key. `compute` gets the items that have none, and each is stored as it comes."""
        known = self.get(keys)
        missing = {key: item for key, item in zip(keys, items) if key not in known}
        fresh = iter(compute(list(missing.values())))
        for key in keys:
            if key not in known:
                known[key] = next(fresh)
                self.put({key: known[key]})
            yield known[key]

    def remember(self, key: str, kind: type[T], compute: Callable[..., T], *arguments: object) -> T:
        """`compute(*arguments)`, which is stored as JSON."""
        if (stored := self.get([key]).get(key)) is None:
            stored = json.dumps(compute(*arguments), default=as_plain).encode()
            self.put({key: stored})
        return adapter_for(kind).validate_python(json.loads(stored))

    def digest_content(self, files: Sequence[Path]) -> str:
        """Of their names and bytes. A file is read again only if its size or time has changed."""
        stats = [file.stat() for file in files]
        names = [ascii(file.as_posix()) for file in files]
        keys = [digest(name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for name, stat in zip(names, stats)]
        known = self.get(keys)
        fresh = {key: digest_files(file).encode() for key, file in zip(keys, files) if key not in known}
        self.put(fresh)
        known |= fresh
        return digest(names, [known[key].decode() for key in keys])

    def prune(self, days: int) -> int:
        """Remove the entries that were not used in the last `days` days, and count them."""

        def delete(connection: sqlite3.Connection) -> int:
            removed = connection.execute("DELETE FROM entries WHERE used <= ?", (_today() - days,)).rowcount
            connection.commit()
            connection.execute("VACUUM")
            return removed

        return sum(self._using(shard, delete) for shard in _SHARDS)
