"""The cache, and its keys: digests of values and of files.

It has sixteen SQLite shards. A key's shard never changes, and any of them may be deleted.
"""

import hashlib
import json
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any, TypeVar
from zlib import crc32

from more_itertools import chunked, map_reduce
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

    def _execute(self, shard: str, statement: str, rows: Sequence[Any]) -> list[Any]:
        """What the statement gives, for each of the rows of parameters, in one transaction."""
        if not self.folder:
            return []
        self.folder.mkdir(parents=True, exist_ok=True)
        path = self.folder / f"{shard}.sqlite"

        def attempt() -> list[Any]:
            with closing(sqlite3.connect(path, timeout=600)) as connection, connection:
                connection.execute("PRAGMA synchronous = OFF")  # checksums catch what a power cut tears
                connection.execute("CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, used, checksum, value)")
                return [found for row in rows for found in connection.execute(statement, row)]

        with _in_use:
            try:
                return attempt()
            except sqlite3.DatabaseError as error:
                if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                    raise ScriptgraphError(f"{path}: {error}. Make room on the disk and run again.") from None
            log.warning("%s is damaged; what it held will be computed again", path)
            path.unlink(missing_ok=True)
            return attempt()

    def _for_keys(self, statement: str, rows: Iterable[Any]) -> list[Any]:
        """Each row starts with a key, whose first character names its shard."""
        by_shard = map_reduce(rows, lambda row: row[0][0])
        return [found for shard, own in by_shard.items() for found in self._execute(shard, statement, own)]

    def get(self, keys: Iterable[str]) -> dict[str, bytes]:
        rows = self._for_keys("SELECT key, used, checksum, value FROM entries WHERE key = ?", zip(keys))
        today = _today()
        aged = ((key, today) for key, used, *_ in rows if used != today)
        self._for_keys("UPDATE entries SET used = ?2 WHERE key = ?1", aged)
        return {key: value for key, _, checksum, value in rows if isinstance(value, bytes) and crc32(value) == checksum}

    def put(self, entries: dict[str, bytes]) -> None:
        rows = ((key, _today(), crc32(value), value) for key, value in entries.items())
        self._for_keys("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?)", rows)

    def map(
        self, keys: Sequence[str], items: Iterable[T], compute: Callable[[list[T]], Iterable[bytes]], at_once: int = 1
    ) -> Iterator[bytes]:
        """The value under each key. `compute` gets the items that have none, and `at_once` are stored as they come."""
        known = self.get(keys)
        missing = {key: item for key, item in zip(keys, items) if key not in known}
        batches = map(dict, chunked(zip(missing, compute(list(missing.values()))), at_once))
        for key in keys:
            if key not in known:
                fresh = next(batches)
                self.put(fresh)
                known |= fresh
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
        digests = self.map(keys, files, lambda new: (digest_files(file).encode() for file in new), len(files))
        return digest(names, list(map(bytes.decode, digests)))

    def prune(self, days: int) -> int:
        """Remove the entries that were not used in the last `days` days, and count them."""
        removed = 0
        for shard in _SHARDS:
            removed += len(
                self._execute(shard, "DELETE FROM entries WHERE used <= ? RETURNING 1", [(_today() - days,)])
            )
            self._execute(shard, "VACUUM", [()])
        return removed
