"""A content-keyed cache in sixteen SQLite shards. A key's shard never changes, and any of it may be deleted."""

import sqlite3
import time
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from scriptgraph.errors import ScriptgraphError
from scriptgraph.progress import log

T = TypeVar("T")
_SHARDS = "0123456789abcdef"


def _today() -> int:
    return int(time.time() // 86_400)


def _by_shard(keys: Iterable[str]) -> dict[str, list[str]]:
    shards = defaultdict(list)
    for key in keys:
        shards[key[0]].append(key)
    return shards


class Cache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def _using(self, shard: str, work: Callable[[sqlite3.Connection], T]) -> T:
        self.folder.mkdir(parents=True, exist_ok=True)
        path = self.folder / f"{shard}.sqlite"

        def attempt() -> T:
            with closing(sqlite3.connect(path, timeout=600)) as connection, connection:
                connection.execute("PRAGMA synchronous = OFF")  # checksums catch what a power cut tears
                connection.execute("CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, used, checksum, value)")
                return work(connection)

        try:
            return attempt()
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise ScriptgraphError(f"{path}: {error}. Make room on the disk and run again.") from None
        log.warning("%s is damaged; what it held will be computed again", path)
        path.unlink()
        return attempt()

    def get(self, keys: Iterable[str]) -> dict[str, bytes]:
        found: dict[str, bytes] = {}
        for shard, wanted in _by_shard(keys).items():

            def read(connection: sqlite3.Connection, wanted: list[str] = wanted) -> None:
                for key in wanted:
                    row = connection.execute(
                        "SELECT used, checksum, value FROM entries WHERE key = ?", (key,)
                    ).fetchone()
                    if row and isinstance(row[2], bytes) and zlib.crc32(row[2]) == row[1]:
                        found[key] = row[2]
                        if row[0] != _today():
                            connection.execute("UPDATE entries SET used = ? WHERE key = ?", (_today(), key))

            self._using(shard, read)
        return found

    def put(self, entries: dict[str, bytes]) -> None:
        for shard, keys in _by_shard(entries).items():

            def write(connection: sqlite3.Connection, keys: list[str] = keys) -> None:
                rows = ((key, _today(), zlib.crc32(entries[key]), entries[key]) for key in keys)
                connection.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?)", rows)

            self._using(shard, write)

    def remember(self, key: str, compute: Callable[[], str]) -> str:
        if (known := self.get([key]).get(key)) is None:
            known = compute().encode()
            self.put({key: known})
        return known.decode()

    def prune(self, days: int) -> int:
        """Remove the entries that were not used in the last `days` days, and count them."""

        def delete(connection: sqlite3.Connection) -> int:
            removed = connection.execute("DELETE FROM entries WHERE used <= ?", (_today() - days,)).rowcount
            connection.commit()
            connection.execute("VACUUM")
            return removed

        return sum(self._using(shard, delete) for shard in _SHARDS)
