"""The one rule for writing where people keep files: replace only what scriptgraph wrote and nobody has changed since.

A hidden ledger in the folder holds the digest of each file as it was written.
"""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from scriptgraph.errors import ScriptgraphError
from scriptgraph.progress import log
from scriptgraph.storage.cache import digest_files
from scriptgraph.storage.disk import remove, scratch_for, write_json
from scriptgraph.storage.versions import FORMATS


def names_below(folder: Path) -> list[str]:
    """The files at any depth, by their paths from the folder."""
    return sorted(file.relative_to(folder).as_posix() for file in folder.rglob("*") if not file.is_dir())


class Outputs:
    """The files that scriptgraph writes in a folder.

    Args:
        folder: It may hold any files of the user's too.
        ledger: The ledger's name, for a folder that several stages write to.
        kept: Where a user's file goes if it is in the way. By default, to `kept` in the folder.
    """

    def __init__(self, folder: Path, ledger: str = ".written", kept: Path | None = None) -> None:
        if folder.exists() and not folder.is_dir():
            raise ScriptgraphError(f"{folder} is a file, where a folder is needed. Choose another --out.")
        self.folder = folder
        self._ledger = folder / ledger
        self._kept = (kept or folder / "kept") / f"{datetime.now():%Y-%m-%d_%H.%M.%S.%f}"
        self.written: dict[str, list[str]] = {}  # by name, the digests that the file may have
        with suppress(OSError, ValueError, KeyError):  # without a ledger, every file is the user's
            self.written = json.loads(self._ledger.read_bytes())["files"]

    def is_the_users(self, name: str) -> bool:
        path = self.folder / name
        if path.is_symlink() or path.is_dir():
            return True
        return path.exists() and digest_files(path) not in self.written.get(name, ())

    def adopt(self, names: Iterable[str]) -> None:
        """Count these files, which are known to be scriptgraph's, as written."""
        self.written |= {name: [digest_files(self.folder / name)] for name in names}

    def check(self, names: Iterable[str], inputs: Collection[Path] = (), may_set_aside: bool = False) -> None:
        """Before the work starts, refuse to write over any of the `inputs`, or over a file of the user's."""
        for name in names:
            path = self.folder / name
            if path.exists() and any(given.exists() and path.samefile(given) for given in inputs):
                raise ScriptgraphError(f"{path} is an input, and would be written over. Choose another --out.")
            if self.is_the_users(name) and not may_set_aside:
                raise ScriptgraphError(
                    f"{path} would be written over, but it has been changed, or is not known to be scriptgraph's. "
                    "Move it, or choose another --out."
                )

    def set_aside(self, names: Iterable[str]) -> None:
        """Move away those of these files that are the user's, and say where."""
        moved = list(filter(self.is_the_users, names))
        for name in moved:
            (self._kept / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).rename(self._kept / name)
        if moved:
            log.warning("Kept %d files that you may have made or changed in %s: %s", len(moved), self._kept, moved[0])

    def _record(self, files: dict[str, list[str]]) -> None:
        self.written = files
        write_json(self._ledger, {"format": FORMATS["list of written files"], "files": dict(sorted(files.items()))})

    @contextmanager
    def publishing(self, alone: bool = False) -> Iterator[Path]:
        """Yield an empty folder. If the block ends well, its files move into place.

        With `alone`, the files that were written earlier, and not again, are removed.
        """
        with scratch_for(self.folder / "files") as scratch:
            scratch.mkdir()
            yield scratch
            new = {name: [digest_files(scratch / name)] for name in names_below(scratch)}
            outdated = self.written.keys() - new.keys() if alone else set()
            self.set_aside(sorted({*new, *outdated}))
            # A run that is killed while it moves them leaves some of each.
            self._record(self.written | {name: [*self.written.get(name, ()), *new[name]] for name in new})
            for name in outdated:
                remove(self.folder / name)
            for name in new:
                (self.folder / name).parent.mkdir(exist_ok=True, parents=True)
                (scratch / name).replace(self.folder / name)
            self._record({name: old for name, old in self.written.items() if name not in outdated} | new)

    def write(self, files: Mapping[str, str | bytes], alone: bool = False) -> None:
        """Publish each content under its name."""
        with self.publishing(alone) as scratch:
            for name, content in files.items():
                (scratch / name).parent.mkdir(exist_ok=True, parents=True)
                (scratch / name).write_bytes(content.encode() if isinstance(content, str) else content)
