"""The Parquet tables between stages, and their schemas."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import TypeAdapter

from scriptgraph.core.errors import ScriptgraphError
from scriptgraph.core.files import replacing
from scriptgraph.core.records import Article, Grounding, Library, Segment, Task, Title

T = TypeVar("T")
_ROWS_A_GROUP = 2_000


@dataclass(frozen=True, slots=True)
class TaskLibrary:
    """`problem` says why a task's articles gave no steps."""

    library: Library
    problem: str = ""


@dataclass(frozen=True, slots=True)
class Retrieved:
    task: str
    video_id: str
    title: str
    found_by: str
    similarity: float
    digest: str  # of its captions
    dropped: str = ""


@dataclass(frozen=True, slots=True)
class Adjacency:
    """Matrices as `graphs.edges` has them: from every video, and from the training videos alone."""

    task: str
    weights: list[list[float]]
    scored_weights: list[list[float]]


_TEXT, _NUMBER, _ID, _FLAG = pa.string(), pa.float64(), pa.int32(), pa.bool_()
_TEXTS, _ID_LISTS, _MATRIX = pa.list_(_TEXT), pa.list_(pa.list_(_ID)), pa.list_(pa.list_(_NUMBER))
_STEP = pa.struct({"text": _TEXT, "article": _TEXT, "place": _ID, "wordings": _TEXTS})
_LIBRARY = {
    "task": _TEXT,
    "steps": pa.list_(_STEP),
    "methods": _ID_LISTS,
    "conflicts": _ID_LISTS,
    "notes": _TEXTS,
    "fixed": _FLAG,
}
_MENTION = pa.struct({"step": _ID, "start": _NUMBER, "end": _NUMBER, "score": _NUMBER, "text": _TEXT})
SCHEMAS: dict[type, dict[str, pa.DataType]] = {
    Article: {"title": _TEXT, "part": _TEXT, "steps": _TEXTS},
    Title: {"video_id": _TEXT, "text": _TEXT, "listed": _FLAG},
    Segment: {"task": _TEXT, "video_id": _TEXT, "start": _NUMBER, "end": _NUMBER, "label": _TEXT},
    Task: {"name": _TEXT, "article": _TEXT, "labels": _TEXTS},
    Library: _LIBRARY,
    TaskLibrary: {"library": pa.struct(_LIBRARY), "problem": _TEXT},
    Retrieved: {
        "task": _TEXT,
        "video_id": _TEXT,
        "title": _TEXT,
        "found_by": _TEXT,
        "similarity": _NUMBER,
        "digest": _TEXT,
        "dropped": _TEXT,
    },
    Grounding: {
        "task": _TEXT,
        "video_id": _TEXT,
        "mentions": pa.list_(_MENTION),
        "labelled": _FLAG,
        "title": _TEXT,
        "dropped": _TEXT,
    },
    Adjacency: {"task": _TEXT, "weights": _MATRIX, "scored_weights": _MATRIX},
}


def write_rows(path: Path, columns: dict[str, pa.DataType], rows: Iterable[dict[str, Any]]) -> int:
    """Write in flat memory, and count the rows."""
    schema, remaining, count = pa.schema(columns, {"scriptgraph.format": "1"}), iter(rows), 0
    with replacing(path) as partial, pq.ParquetWriter(partial, schema, compression="zstd") as writer:
        while group := list(islice(remaining, _ROWS_A_GROUP)):
            writer.write_table(pa.Table.from_pylist(group, schema))
            count += len(group)
    return count


def write_table(path: Path, kind: type[T], records: Iterable[T]) -> int:
    return write_rows(path, SCHEMAS[kind], (asdict(record) for record in records))  # type: ignore[call-overload]


def open_table(path: Path) -> pq.ParquetFile:
    try:
        table = pq.ParquetFile(path)
    except (OSError, pa.ArrowInvalid):
        raise ScriptgraphError(f"{path} is missing or damaged. Run `dvc repro` to make it again.") from None
    if (table.schema_arrow.metadata or {}).get(b"scriptgraph.format") != b"1":
        raise ScriptgraphError(f"{path} is not in a format that this scriptgraph knows. Upgrade it.")
    return table


def read_table(path: Path, kind: type[T]) -> Iterator[T]:
    adapter = TypeAdapter(kind)
    for batch in open_table(path).iter_batches(_ROWS_A_GROUP):
        yield from map(adapter.validate_python, batch.to_pylist())


def by_task(records: Iterable[T]) -> dict[str, list[T]]:
    tasks: dict[str, list[T]] = {}
    for record in records:
        tasks.setdefault(record.task, []).append(record)  # type: ignore[attr-defined]
    return tasks
