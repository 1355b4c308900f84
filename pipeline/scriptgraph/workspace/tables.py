"""The Parquet tables between stages. A field that an earlier format lacks takes its default."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from types import UnionType
from typing import Any, TypeVar, get_args

import pyarrow as pa
import pyarrow.parquet as pq
from more_itertools import chunked

from scriptgraph.errors import ScriptgraphError
from scriptgraph.records import Grounding, Library
from scriptgraph.storage.cache import adapter_for
from scriptgraph.storage.disk import replacing
from scriptgraph.storage.versions import FORMATS, check_version
from scriptgraph.workspace import layout

T = TypeVar("T")
_ROWS_A_GROUP = 2_000


@dataclass(frozen=True, slots=True)
class TaskLibrary:
    """A task's steps, and its labelled videos on them."""

    library: Library
    problem: str = ""  # why its articles gave no steps
    labelled: Sequence[Grounding] = ()


@dataclass(frozen=True, slots=True)
class Member:
    """A video that is a task's by its folder, or by the grouping of titles."""

    task: str
    video_id: str
    found_by: str


@dataclass(frozen=True, slots=True)
class Adjacency:
    """Matrices as `paths.py` has them: from every video, and from the training videos alone."""

    task: str
    weights: list[list[float]]
    scored_weights: list[list[float]]


_ARROW = {str: pa.string(), float: pa.float64(), int: pa.int32(), bool: pa.bool_()}


def _arrow_type(kind: Any) -> pa.DataType:
    """A record has a column for each of its fields."""
    if is_dataclass(kind):
        return pa.struct({field.name: _arrow_type(field.type) for field in fields(kind)})
    if kind in _ARROW:
        return _ARROW[kind]
    inner = _arrow_type(get_args(kind)[0])  # of a sequence's items, or of a value that may be None
    return inner if isinstance(kind, UnionType) else pa.list_(inner)


def write_table(path: Path, kind: type[T], records: Iterable[T], without: Collection[str] = ()) -> int:
    """Write in flat memory, and count the rows."""
    columns = [column for column in _arrow_type(kind) if column.name not in without]
    schema = pa.schema(columns, {"scriptgraph.format": str(FORMATS["table"])})
    count = 0
    with replacing(path) as partial, pq.ParquetWriter(partial, schema, compression="zstd") as writer:
        for rows in chunked(map(adapter_for(kind).dump_python, records), _ROWS_A_GROUP):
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
    for batch in open_table(path).iter_batches(_ROWS_A_GROUP):
        yield from map(adapter_for(kind).validate_python, batch.to_pylist())


def article_titles() -> set[str]:
    return set(open_table(layout.ARTICLES).read(["title"])["title"].to_pylist())
