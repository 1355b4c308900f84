"""What several stages do alike: skipping a part whose output is current, and writing the files to review."""

from collections.abc import Callable, Mapping
from pathlib import Path

from scriptgraph.inputs.files import files_in
from scriptgraph.storage.cache import digest
from scriptgraph.storage.outputs import Outputs
from scriptgraph.workspace import layout


def unless_current(out: Path, key: str, make: Callable[[], object]) -> None:
    """Call `make`, unless `out` holds just what it made the last time that its inputs had this `key`."""

    def marker() -> str:
        return digest(key, layout.cache.digest_content(files_in(out)))

    if not (out.exists() and layout.cache.get([marker()])):
        make()
        layout.cache.put({marker(): b"made"})


def write_for_review(texts: Mapping[str, str]) -> None:
    """By name, as text files in reports/review. Their ledger is named after the first."""
    outputs = Outputs(layout.REVIEW, f".{next(iter(texts))}", layout.KEPT)
    outputs.write({f"{name}.txt": text for name, text in texts.items()})
