"""Version numbers: of each stored format, and of each kind of cached result."""

from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import Any

from scriptgraph.errors import ScriptgraphError
from scriptgraph.storage.cache import digest, digest_files
from scriptgraph.storage.disk import PACKAGE

# Every earlier version still opens.
FORMATS = {
    "workspace": 4,
    "table": 4,
    "model": 1,
    "graph": 1,
    "list of discovered steps": 2,
    "list of label ids": 1,
    "list of override ids": 1,
    "list of recordings": 1,
    "list of written files": 1,
    "tracker": 2,
    "record of what a task has learned": 3,
}

# Raise a number when the code gives that result otherwise. The kinds after it rest on it, and are made again too.
RESULTS = {"embedding": 1, "reading": 1, "captions": 3, "evidence": 2, "path model": 1, "graph": 2}

# Transcripts cost hours, so they rest on nothing else. Users' caches hold them under this value.
TRANSCRIPTS = "a5e7bb6c9b6c37a59e093ecb29447a0c"


def check_version(version: Any, path: Path | str, kind: str) -> None:
    if not isinstance(version, int):
        raise ScriptgraphError(f"{path}: not a scriptgraph {kind}. Check the path.")
    if version > FORMATS[kind]:
        raise ScriptgraphError(f"{path}: {kind} format {version} is from a later scriptgraph. Upgrade it.")


@cache
def weights_digest() -> str:
    """Of the fitted weights that the package ships."""
    return digest_files(*sorted([*PACKAGE.glob("*/*.safetensors"), *PACKAGE.glob("*/*.json")]))


def result_key(kind: str, *given: Any) -> str:
    """The cache's key for the result of this kind that is made from `given`."""
    earlier = [RESULTS[other] for other in takewhile(kind.__ne__, RESULTS)]
    return digest(kind, RESULTS[kind], earlier, earlier and weights_digest(), given)
