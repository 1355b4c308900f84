"""Writing that is whole or absent, and the version of each stored format. Every earlier version still opens."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from safetensors import SafetensorError

from scriptgraph.errors import ScriptgraphError

VERSIONS = {
    "workspace": 3,
    "table": 3,
    "model": 1,
    "graph": 1,
    "list of discovered steps": 2,
    "list of label ids": 1,
    "list of override ids": 1,
    "list of recordings": 1,
    "tracker": 2,
    "record of what a task has learned": 2,
}


def check_version(version: Any, path: Path | str, kind: str) -> None:
    if not isinstance(version, int):
        raise ScriptgraphError(f"{path}: not a scriptgraph {kind}. Check the path.")
    if version > VERSIONS[kind]:
        raise ScriptgraphError(f"{path}: {kind} format {version} is from a later scriptgraph. Upgrade it.")


PACKAGE = Path(__file__).resolve().parents[1]


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a name to write a file or folder under. It takes the place of `path` if the block ends well."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    remove(partial)
    try:
        yield partial
        if partial.is_dir():
            remove(path)
        partial.replace(path)
    except (OSError, SafetensorError) as error:
        raise ScriptgraphError(
            f"{path} could not be written ({error}). Make room or mend that, and run again."
        ) from None
    finally:
        remove(partial)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_bytes(text.encode())
        if path.exists():
            shutil.copymode(path, partial)


def write_if_changed(path: Path, text: str) -> None:
    if not path.is_file() or path.read_text(encoding="utf-8") != text:
        write_text(path, text)


def as_plain(value: Any) -> Any:
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", by_alias=True)
    return {part.name: getattr(value, part.name) for part in fields(value)}


def to_json(value: Any, indent: int | None = None) -> str:
    return json.dumps(value, indent=indent, ensure_ascii=False, allow_nan=False, default=as_plain)


def write_json(path: Path, value: Any) -> None:
    write_text(path, to_json(value, indent=1) + "\n")


def link(path: Path, target: Path) -> bool:
    """Make `path` a symbolic link to `target`, and say whether it was anything else before."""
    if path.is_symlink() and path.readlink() == target:
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    remove(path)
    path.symlink_to(target)
    return True
