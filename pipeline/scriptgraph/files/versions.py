"""The version of each stored format. Every earlier version still opens."""

from pathlib import Path
from typing import Any

from scriptgraph.errors import ScriptgraphError

VERSIONS = {
    "workspace": 3,
    "table": 3,
    "model": 1,
    "graph": 1,
    "list of discovered steps": 1,
    "tracker": 1,
    "record of what a task has learned": 2,
}


def check_version(version: Any, path: Path | str, kind: str) -> None:
    if not isinstance(version, int):
        raise ScriptgraphError(f"{path}: not a scriptgraph {kind}. Check the path.")
    if version > VERSIONS[kind]:
        raise ScriptgraphError(f"{path}: {kind} format {version} is from a later scriptgraph. Upgrade it.")
