"""Writing that is whole or absent."""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from safetensors import SafetensorError

from scriptgraph.errors import ScriptgraphError

PACKAGE = Path(__file__).resolve().parents[1]
PRIVATE = Path(".scriptgraph")  # in a workspace or a folder of graphs; all of it can be made again


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def scratch_for(path: Path) -> Iterator[Path]:
    """Yield a free name beside `path`. Whatever is left under it at the end is removed."""
    scratch = path.with_name(f".{path.name}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        remove(scratch)
        yield scratch
    except (OSError, SafetensorError) as error:
        raise ScriptgraphError(
            f"{path} could not be written ({error}). Make room or mend that, and run again."
        ) from None
    finally:
        remove(scratch)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a name to write a file or folder under. It takes the place of `path` if the block ends well."""
    path = path.resolve()
    with scratch_for(path) as partial:
        yield partial
        if partial.is_dir():
            remove(path)
        partial.replace(path)


def write_bytes(path: Path, content: bytes) -> None:
    """A file that has this content already is left alone, so that DVC need not hash it again."""
    if path.is_file() and path.read_bytes() == content:
        return
    with replacing(path) as partial:
        partial.write_bytes(content)
        if path.exists():
            shutil.copymode(path, partial)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def as_plain(value: Any) -> Any:
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", by_alias=True)
    return {part.name: getattr(value, part.name) for part in fields(value)}


def to_json(value: Any, indent: int | None = None) -> str:
    return json.dumps(value, indent=indent, ensure_ascii=False, allow_nan=False, default=as_plain)


def write_json(path: Path, value: Any) -> None:
    write_text(path, to_json(value, indent=1) + "\n")


def write_json_lines(path: Path, records: Iterable[Any]) -> None:
    write_text(path, "\n".join(map(to_json, records)) + "\n")  # never empty, since DVC warns of that


def link(path: Path, target: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.symlink_to(target)
