"""What DVC cannot see by itself: a stage's code, the defaults that it reads, and the content of linked folders."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scriptgraph.inputs.files import files_in
from scriptgraph.params import defaults, read_yaml
from scriptgraph.storage.cache import digest
from scriptgraph.storage.disk import write_if_changed
from scriptgraph.storage.versions import result_key
from scriptgraph.workspace import layout
from scriptgraph.workspace.dag.declarations import BY_NAME, Stage, with_missing_makers

_IGNORE = Path(".dvcignore")
_HEADING = "# Links in the inbox that lead nowhere. scriptgraph writes the lines below.\n"


def flat(values: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """By dotted key."""
    found: dict[str, Any] = {}
    for name, value in values.items():
        found |= flat(value, f"{prefix}{name}.") if isinstance(value, dict) else {f"{prefix}{name}": value}
    return found


def read_by(stage: Stage, values: dict[str, Any]) -> dict[str, Any]:
    """Those of the flat `values` that the stage declares."""
    sections = tuple(f"{name}." for name in stage.params)
    return {key: value for key, value in values.items() if f"{key}.".startswith(sections)}


def write_fingerprints(sources: str, present: set[str]) -> None:
    """A file for each stage, on which dvc.yaml depends. It also covers the stages not `present` that run inside it.

    DVC watches the values that params.yaml has, so only the defaults for those that it lacks count here.
    """
    given = flat(read_yaml(layout.PARAMS))
    lacking = {key: value for key, value in flat(defaults()).items() if key not in given}
    for name in BY_NAME:
        stages = [BY_NAME[one] for one in with_missing_makers(name, present)]
        code = [result_key("graph") for stage in stages]
        unseen = [(read_by(stage, lacking), linked_content(stage, sources)) for stage in stages]
        write_if_changed(layout.FINGERPRINTS / name, digest(code, unseen) + "\n")


def _links(folder: Path) -> Iterator[Path]:
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name) if folder.is_dir() else ():
        if entry.is_symlink():
            yield Path(entry)
        elif entry.is_dir():
            yield from _links(Path(entry))


def linked_content(stage: Stage, sources: str) -> str:
    """Changes when a file does in a folder that is linked from the stage's sources; empty if there is no such link."""
    given = (str(dep) for dep in stage.deps if "${" in str(dep) or dep in (layout.INBOX, layout.MEDIA))
    links = (link for dep in given for link in _links(Path(dep.replace("${sources}", sources))) if link.is_dir())
    files = [file for link in links for file in files_in(link)]
    stamps = [(os.fsencode(file).hex(), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return digest(stamps) if files else ""


def ignore_dangling_links() -> None:
    own = _IGNORE.read_text(encoding="utf-8").partition(_HEADING)[0] if _IGNORE.exists() else ""
    names = (str(link).encode(errors="replace").decode() for link in _links(layout.INBOX) if not link.exists())
    patterns = "".join("/" + re.sub(r"[\\\[\]* ]", r"\\\g<0>", name).replace("\n", "?") + "\n" for name in names)
    write_if_changed(_IGNORE, f"{own.rstrip()}\n{_HEADING}{patterns}" if patterns else own)
