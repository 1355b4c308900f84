"""The Parquet tables between stages. A field that an earlier format lacks takes its default."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, fields, is_dataclass
from operator import attrgetter
from pathlib import Path
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin

import pyarrow as pa
import pyarrow.parquet as pq
from more_itertools import chunked, map_reduce
from pydantic import TypeAdapter

from scriptgraph.errors import ScriptgraphError
from scriptgraph.records import Corrections, LabelUse, Library
from scriptgraph.storage.disk import replacing
from scriptgraph.storage.versions import FORMATS, check_version

T = TypeVar("T")
_ROWS_A_GROUP = 2_000


@dataclass(frozen=True, slots=True)
class TaskLibrary:
    """`problem` says why a task's articles gave no steps."""

    library: Library
    problem: str = ""
    labels: tuple[LabelUse, ...] = ()


@dataclass(frozen=True, slots=True)
class VideoFiles:
    """Where a video's files lie, and the recording to transcribe if it has no captions."""

    video_id: str
    folder: str
    media: str


@dataclass(frozen=True, slots=True)
class Member:
    """A video that is a task's by its folder, or by the grouping of titles."""

    task: str
    video_id: str


@dataclass(frozen=True, slots=True)
class Split:
    """A video's side of the split."""

    video_id: str
    held_out: bool


@dataclass(frozen=True, slots=True)
class Review:
    """What the videos imply for a task's steps, and what its user should look at."""

    task: str
    dropped: tuple[str, ...]  # for each step, why it is left out of the graph; empty if it is not
    remarks: tuple[str, ...]
    library: Library | None = None  # as the user has corrected it; tables before format 3 have none
    corrections: Corrections | None = None
    learned_with: str = ""  # a digest of the overrides that apply before grounding


@dataclass(frozen=True, slots=True)
class Adjacency:
    """Matrices as `paths.py` has them: from every video, and from the training videos alone."""

    task: str
    weights: list[list[float]]
    scored_weights: list[list[float]]


_ARROW = {str: pa.string(), float: pa.float64(), int: pa.int32(), bool: pa.bool_()}


def _arrow_type(kind: Any) -> pa.DataType:
    if is_dataclass(kind):
        return pa.struct(_columns(kind))
    if get_origin(kind) in (tuple, list):
        return pa.list_(_arrow_type(get_args(kind)[0]))
    return _arrow_type(get_args(kind)[0]) if get_origin(kind) is UnionType else _ARROW[kind]


def _columns(record: Any) -> dict[str, pa.DataType]:
    """A table has a column for each field of its record."""
    return {field.name: _arrow_type(field.type) for field in fields(record)}


def write_table(path: Path, kind: type[T], records: Iterable[T], without: Collection[str] = ()) -> int:
    """Write in flat memory, and count the rows."""
    columns = {name: column for name, column in _columns(kind).items() if name not in without}
    schema = pa.schema(columns, {"scriptgraph.format": str(FORMATS["table"])})
    count = 0
    with replacing(path) as partial, pq.ParquetWriter(partial, schema, compression="zstd") as writer:
        for rows in chunked(map(TypeAdapter(kind).dump_python, records), _ROWS_A_GROUP):
            writer.write_table(pa.Table.from_pylist(rows, schema))
            count += len(rows)
    return count


def open_table(path: Path) -> pq.ParquetFile:
    try:
        table = pq.ParquetFile(path)
    except (OSError, pa.ArrowInvalid):
        raise ScriptgraphError(f"{path} is missing or damaged. Run `dvc repro` to make it again.") from None
    version = (table.schema_arrow.metadata or {}).get(b"scriptgraph.format", b"")
    check_version(int(version) if version.isdigit() else None, path, "table")
    return table


def read_table(path: Path, kind: type[T]) -> Iterator[T]:
    adapter = TypeAdapter(kind)
    for batch in open_table(path).iter_batches(_ROWS_A_GROUP):
        yield from map(adapter.validate_python, batch.to_pylist())


def by_task(records: Iterable[T]) -> dict[str, list[T]]:
    return map_reduce(records, attrgetter("task"))
