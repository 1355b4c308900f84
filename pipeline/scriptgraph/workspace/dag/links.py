"""Symbolic links among a workspace's inputs. DVC looks into no linked folder, and stops at a dangling link."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from scriptgraph.files.digests import digest
from scriptgraph.files.disk import write_if_changed
from scriptgraph.sources.opening import files_in
from scriptgraph.workspace import layout
from scriptgraph.workspace.dag.declarations import Stage

_IGNORE, _HEADING = Path(".dvcignore"), "# Links in the inbox that lead nowhere. scriptgraph writes the lines below.\n"


def _links(folder: Path) -> Iterator[Path]:
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name) if folder.is_dir() else ():
        if entry.is_symlink():
            yield Path(entry)
        elif entry.is_dir():
            yield from _links(Path(entry))


def linked_content(stage: Stage, sources: str) -> str:
    """Changes when a file does in a folder that is linked from the stage's sources; empty if there is no such link."""
    given = [
        Path(str(dep).replace("${sources}", sources))
        for dep in stage.deps
        if "${" in str(dep) or dep in (layout.INBOX, layout.MEDIA)
    ]
    files = [file for folder in given for link in _links(folder) if link.is_dir() for file in files_in(link)]
    return (
        digest([(os.fsencode(file).hex(), file.stat().st_size, file.stat().st_mtime_ns) for file in files])
        if files
        else ""
    )


def ignore_dangling_links() -> None:
    own = _IGNORE.read_text(encoding="utf-8").partition(_HEADING)[0] if _IGNORE.exists() else ""
    names = (str(link).encode(errors="replace").decode() for link in _links(layout.INBOX) if not link.exists())
    patterns = "".join("/" + re.sub(r"[\\\[\]* ]", r"\\\g<0>", name).replace("\n", "?") + "\n" for name in names)
    write_if_changed(_IGNORE, f"{own.rstrip()}\n{_HEADING}{patterns}" if patterns else own)
