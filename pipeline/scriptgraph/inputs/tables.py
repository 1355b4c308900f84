"""Delimited tables as people save them. Every cell stays text until a reader asks for a time."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs.files import opened

SUFFIXES = (".csv", ".tsv", ".txt")
MAX_CELL = 4 * 2**20
_HEADER_WITHIN = 30  # lines
_SYNONYMS = {
    "videoid": "video", "youtubeid": "video", "videotitle": "title", "taskname": "task",
    "starttime": "start", "begin": "start", "endtime": "end", "stop": "end",
}  # fmt: skip

csv.field_size_limit(MAX_CELL)


@dataclass(frozen=True, slots=True)
class Row:
    cells: dict[str, str]
    where: str
    separator: str = ","

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "").strip()

    def required(self, column: str) -> str:
        if not self[column]:
            raise ScriptgraphError(f"{self.where}: `{column}` is empty. Fill it in or delete the row.")
        return self[column]

    def span(self) -> tuple[float, float]:
        start, end = (seconds(self.required(name), self.where, self.separator == ";") for name in ("start", "end"))
        if end < start:
            raise ScriptgraphError(f"{self.where}: it ends ({end} s) before it starts ({start} s). Correct the times.")
        return start, end


def seconds(text: str, where: str, decimal_comma: bool = False) -> float:
    """`65`, `65.5`, `65,5`, `1:05`, `0:01:05.5`, `65 s` or `1m5s`, in seconds."""
    plain = re.sub(r"\s", "", text.lower())
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", plain) and not decimal_comma:
        raise ScriptgraphError(f"{where}: the comma in {text!r} could mark decimals or thousands. Use a decimal point.")
    if "," in plain and "." in plain:  # the earlier mark groups thousands
        plain = plain.replace(min(",.", key=plain.index), "")
    plain = plain.replace(",", ".")
    number = r"(\d{1,9}\.?\d*(?:e[-+]?\d\d?)?|\.\d+)"
    clock = re.fullmatch(rf"(?:(?:(\d{{1,3}}):)?(\d{{1,4}}):(?=[0-5]?\d(?:\.|$)))?{number}", plain)
    units = re.fullmatch(rf"(?=.)(?:(\d{{1,3}})h)?(?:(\d{{1,4}})m(?:in)?)?(?:{number}s(?:ec)?)?", plain)
    if not (match := clock or units):
        raise ScriptgraphError(f"{where}: {text[:40]!r} is not a time. Write seconds (65.5) or minutes:seconds (1:05).")
    return round(sum(float(part or 0) * unit for part, unit in zip(match.groups(), (3600, 60, 1))), 6)


def with_spans(rows: Iterable[Row]) -> Iterator[tuple[Row, float, float]]:
    """Each row with its start and end. Among decimal commas, the point in `1.200` may group thousands."""
    commas = False
    doubtful = ""
    for row in rows:
        span = row.span()
        for time in (row["start"], row["end"]):
            commas |= bool(re.search(r",\d+$", time))
            if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", time):
                doubtful = doubtful or f"{row.where}: the point in {time!r}"
        if commas and doubtful:
            raise ScriptgraphError(
                f"{doubtful} could mark decimals or thousands, since other times have a comma. Use one kind of mark."
            )
        yield row, *span


def _column(heading: str) -> str:
    name = re.sub(r"\((s|sec|seconds)\)|[\W_]", "", heading.casefold())
    return _SYNONYMS.get(name, name)


def find_header(path: Path, required: Sequence[str]) -> tuple[int, str, list[str]] | None:
    """The line number, separator and columns of the first line that names all the required columns."""
    with opened(path) as file:
        lines = [file.readline(10_000) for _ in range(_HEADER_WITHIN)]
    for number, line in enumerate(lines, 1):
        for separator in ",;\t|":
            columns = [_column(cell) for cell in next(csv.reader([line], delimiter=separator), [])]
            if set(required) <= set(columns):
                return number, separator, columns
    return None


class _Lines:
    """A file's lines for `csv`. Those of a record that proves wrong can be read again."""

    def __init__(self, lines: Iterator[str]) -> None:
        self._lines = lines
        self._again = deque[str]()
        self.taken: list[str] = []

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        self.taken.append(self._again.popleft() if self._again else next(self._lines))
        return self.taken[-1]

    def keep_first(self) -> str:
        self._again.extendleft(reversed(self.taken[1:]))
        del self.taken[1:]
        return self.taken[0]


def _is_a_row(line: str, separator: str, columns: Sequence[str]) -> bool:
    """Whether a line inside quotation marks is more likely a row that a stray one has swallowed."""
    cells = dict(zip(columns, line.split(separator)))
    if line.count(separator) + 1 < len(columns):
        return False
    if "start" in cells:
        return bool(re.fullmatch(r'[\s"]*\d[\d:.,hms ]*[\s"]*', cells["start"]))
    return "video" in cells and " " not in cells["video"].strip()


def _records(
    file: Iterator[str], separator: str, columns: Sequence[str], path: Path, line: int
) -> Iterator[tuple[str, list[str]]]:
    """Each record's place and cells. Tools that write tabs seldom quote, so there a stray mark is just a character."""
    lines = _Lines(file)
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True)
    while True:
        where = f"{path}, line {line}"
        try:
            if (cells := next(reader, None)) is None:
                return
            if any(_is_a_row(later, separator, columns) for later in lines.taken[1:]):
                raise csv.Error("a quotation mark opens here and takes in the rows below")
        except csv.Error as error:
            first = lines.keep_first().rstrip("\n")
            if separator == "\t" and "headline" not in columns and len(first) <= MAX_CELL:
                cells = first.split(separator)
            elif '\\"' in first and first.endswith('"'):  # whisper.cpp escapes so
                cells = next(csv.reader([first], delimiter=separator, escapechar="\\"))
            else:
                raise ScriptgraphError(f"{where}: {error}. Close that quotation, or take the mark out.") from None
        yield where, cells
        line += len(lines.taken)
        lines.taken.clear()


def read_rows(path: Path, required: Sequence[str]) -> Iterator[Row]:
    if not (header := find_header(path, required)):
        raise ScriptgraphError(f"{path}: no header row with the columns {', '.join(required)}. Add or correct it.")
    above, separator, columns = header
    if twice := [name for name in required if columns.count(name) > 1]:
        raise ScriptgraphError(f"{path}, line {above}: two columns mean `{twice[0]}`. Rename one.")
    with opened(path) as file:
        for where, cells in _records(islice(file, above, None), separator, columns, path, above + 1):
            if any(cell.strip() for cell in cells[len(columns) :]):
                raise ScriptgraphError(f"{where}: more cells than columns. Quote text that holds {separator!r}.")
            row = Row(dict(zip(columns, cells)), where, separator)
            repeats_header = all(_column(row[name][:40]) == name for name in required)
            if any(cell.strip() for cell in cells) and not repeats_header:
                yield row
