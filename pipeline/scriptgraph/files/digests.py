"""Digests of values, of files, and of all the code that a module uses, so that no result outlives what made it."""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

from scriptgraph.files.disk import PACKAGE, to_json


def _file_of(module: str) -> Path | None:
    top, *inside = module.split(".")
    path = PACKAGE.joinpath(*inside)
    candidates = (path / "__init__.py", path.with_suffix(".py")) if top == PACKAGE.name else ()
    return next((file for file in candidates if file.is_file()), None)


def _imports(node: ast.AST, package: str) -> Iterator[str]:
    """Names that may be modules. Imports inside functions count; those for the type checker alone do not."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        source = resolve_name("." * node.level + (node.module or ""), package)
        yield from (source, *(f"{source}.{alias.name}" for alias in node.names))
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.expr):
                yield from _imports(child, package)


@cache
def _uses(file: Path) -> frozenset[Path]:
    """The modules that a file imports, its package, and the data files beside it that it names."""
    if file.suffix != ".py":
        return frozenset()
    source, package = file.read_text(encoding="utf-8"), ".".join(file.parent.relative_to(PACKAGE.parent).parts)
    modules = map(_file_of, (package, *_imports(ast.parse(source), package)))
    data = (other for other in file.parent.iterdir() if other.is_file() and f'"{other.name}"' in source)
    return frozenset(filter(None, (*modules, *data)))


def files_used(module: str) -> list[Path]:
    start = _file_of(module)
    assert start, module
    found, pending = {start}, [start]
    while pending:
        new = _uses(pending.pop()) - found
        found |= new
        pending += new
    return sorted(found)


@cache
def digest_code(module: str) -> str:
    """A digest of a module and of all that it uses."""
    return digest_files(*files_used(module))


def digest(*values: Any) -> str:
    return hashlib.sha256(to_json(values).encode()).hexdigest()[:32]


def digest_files(*paths: Path) -> str:
    """A digest of files' content, for keys that must change when code or a local model does."""
    digests = []
    for path in paths:
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    return digest(digests)
