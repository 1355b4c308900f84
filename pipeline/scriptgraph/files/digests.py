"""Digests of values, of files, and of all the code that a module uses, so that no result outlives what made it."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Any

import grimp

from scriptgraph.files.disk import PACKAGE, to_json


@cache
def _imports() -> grimp.ImportGraph:
    """Imports inside functions count. Those for the type checker alone do not."""
    return grimp.build_graph(PACKAGE.name, exclude_type_checking_imports=True, cache_dir=None)


@cache
def _digest_module(module: str) -> str:
    """With the data files beside it that it names."""
    path = PACKAGE.parent.joinpath(*module.split("."))
    file = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    source = file.read_text(encoding="utf-8")
    return digest_files(file, *(other for other in sorted(file.parent.glob("*.*")) if f'"{other.name}"' in source))


@cache
def digest_code(module: str) -> str:
    """A digest of a module and of all that it uses."""
    return digest([_digest_module(used) for used in sorted({module, *_imports().find_upstream_modules(module)})])


def digest(*values: Any) -> str:
    return hashlib.sha256(to_json(values).encode()).hexdigest()[:32]


def digest_files(*paths: Path) -> str:
    """A digest of files' content, for keys that must change when code or a local model does."""
    digests = []
    for path in paths:
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    return digest(digests)
