"""Delimited tables as people save them. Every cell stays text until a reader asks for a time."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import median

from more_itertools import peekable, side_effect

from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs.files import opened
from scriptgraph.progress import log

SUFFIXES = (".csv", ".tsv", ".txt")
MAX_CELL = 4 * 2**20
_MAX_LINES_ABOVE_HEADER = 30
_MAX_USUAL_SECONDS = 600  # where a table's rows usually last longer, its times are not in seconds
_LONG_SECONDS = 90  # from which they may be frames, of steps that last three seconds or more
_UNIT = r"(?:time(?:stamp)?)?(?:in)?(?:ms|msec|millis|milliseconds|s|secs?|seconds|ssmsec|hhmmssms)?"
_UNITS_A_SECOND = {r"(?<!ss\.)ms|milli": 1000, r"sec|[\W_]s\b": 1}  # by what a heading says
_SYNONYMS = (
    "(?P<video>videoid|youtubeid)|(?P<title>videotitle)|(?P<task>taskname)"
    f"|(?P<start>(?:start|begin){_UNIT})|(?P<end>(?:end|stop){_UNIT})"
)
# What a spreadsheet leaves of a failed formula, of an id that starts with `-`, or of a long number
_LOST_VALUE = r"#(?:NAME\?|N/A|(?:REF|VALUE|DIV/0|NUM|NULL|SPILL)!|###+)|Err:5\d\d|\d[.,]\d+E\+[1-9]\d"

_NUMBER = r"(\d{1,9}\.?\d*(?:e[-+]?\d\d?)?|\.\d+)"
_CLOCK = rf"(?:(?:(\d{{1,3}}):)?(\d{{1,4}}):(?=[0-5]?\d(?:\.|$)))?{_NUMBER}"
_WITH_UNITS = rf"(?=.)(?:(\d{{1,3}})h)?(?:(\d{{1,4}})m(?:in)?)?(?:{_NUMBER}s(?:ec)?)?"

csv.field_size_limit(MAX_CELL)


@dataclass
class Row:
    cells: dict[str, str]
    where: str
    separator: str = ","
    units_a_second: int = 0  # if the header names the unit of its times

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "").strip()

    def required(self, column: str) -> str:
        if not self[column]:
            raise ScriptgraphError(f"{self.where}: `{column}` is empty. Fill it in or delete the row.")
        if re.fullmatch(_LOST_VALUE, self[column]):
            raise ScriptgraphError(
                f"{self.where}: `{column}` is {self[column]}, so a spreadsheet lost its value. "
                "Format the column as text, and type the value again."
            )
        return self[column]

    def span(self) -> tuple[float, float]:
        start, end = (
            seconds(self.required(name), self.where, self.separator == ";") / (self.units_a_second or 1)
            for name in ("start", "end")
        )
        if end < start:
            raise ScriptgraphError(f"{self.where}: it ends ({end} s) before it starts ({start} s). Correct the times.")
        return start, end


def seconds(text: str, where: str, decimal_comma: bool = False) -> float:
    """`65`, `65.5`, `65,5`, `1:05`, `0:01:05.5`, `65 s` or `1m5s`, in seconds.

    Args:
        text: As it was typed.
        where: Its place, for messages.
        decimal_comma: Whether `1,234` surely has decimals, as it does among semicolons.
    """
    plain = re.sub(r"\s", "", text.lower())
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", plain) and not decimal_comma:
        raise ScriptgraphError(f"{where}: the comma in {text!r} could mark decimals or thousands. Use a decimal point.")
    plain = re.sub(r",(?=.*\.)|\.(?=.*,)", "", plain).replace(",", ".")  # the earlier of two marks groups thousands
    found = re.fullmatch(_CLOCK, plain) or re.fullmatch(_WITH_UNITS, plain)
    if not found:
        raise ScriptgraphError(f"{where}: {text[:40]!r} is not a time. Write seconds (65.5) or minutes:seconds (1:05).")
    hours, minutes, rest = map(float, found.groups(0))
    return round(3600 * hours + 60 * minutes + rest, 6)


def spans(rows: Sequence[Row]) -> list[tuple[float, float]]:
    """Each row's start and end in seconds. A table whose times could mean something else is refused."""
    found = [row.span() for row in rows]

    def refuse(pattern: str, cause: str) -> None:
        """The first time that fits the pattern."""
        for row in rows:
            for time in (row["start"], row["end"]):
                if re.fullmatch(pattern, time):
                    raise ScriptgraphError(f"{row.where}: {cause.format(repr(time))}")

    as_hours = "{} may be minutes:seconds that a spreadsheet took for hours:minutes. Write the times in seconds."
    refuse(r"(?:2[4-9]|[3-9]\d|[1-9]\d\d):\d\d:00", as_hours)
    if any("," in row["start"] + row["end"] for row in rows):
        refuse(r"[1-9]\d{0,2}\.\d{3}", "the point in {} may group thousands, among decimal commas. Use one mark.")
    if rows and not rows[0].units_a_second:
        if all(end < 1 for _, end in found):
            refuse(r"0[.,]\d{3,}|.*[eE]-.*", "{} looks like a spreadsheet's fraction of a day. Write it in seconds.")
        usual = 0 if any(end % 1 for _, end in found) else median(end - start for start, end in found)
        are_labels = "text" not in rows[0].cells  # captions show their unit by the pace of their words
        if usual >= _MAX_USUAL_SECONDS:
            refuse(r"\d+:\d\d:00", as_hours)
            if are_labels:
                refuse(
                    r"\d{3,}(?:\.0*)?", "{} may be milliseconds or frames. Name the column `start (ms)` or `start (s)`."
                )
        if are_labels and usual >= _LONG_SECONDS and rows[0]["end"].isdecimal():
            log.warning(
                "%s: labels usually last %d here, which is read as seconds. If it is frames, divide the times by the "
                "frame rate. If not, name the column `start (s)`.",
                rows[0].where,
                usual,
            )
    return found


def _column(heading: str) -> str:
    name = re.sub(r"[\W_]", "", heading.casefold())
    found = re.fullmatch(_SYNONYMS, name)
    return str(found.lastgroup) if found else name


def _likeliest_header(path: Path, required: Iterable[str]) -> tuple[int, str, list[str]]:
    """The number, separator and cells of the first line that names the most of the required columns."""
    with opened(path) as file:
        lines = [file.readline(10_000) for _ in range(_MAX_LINES_ABOVE_HEADER)]
    readings = (
        (number, separator, next(csv.reader([line], delimiter=separator), []))
        for number, line in enumerate(lines, 1)
        for separator in ",;\t|"
    )
    return max(readings, key=lambda reading: len(set(map(_column, reading[2])).intersection(required)))


def find_header(path: Path, required: Sequence[str]) -> bool:
    """Whether one of the file's first lines names all the `required` columns."""
    return set(map(_column, _likeliest_header(path, required)[2])).issuperset(required)


def _is_a_row(line: str, separator: str, columns: Sequence[str]) -> bool:
    """Whether a line inside quotation marks is more likely a row that a stray one has swallowed."""
    cells = dict(zip(columns, line.split(separator)))
    name, pattern = ("start", r'[\s"]*\d[\d:.,hms ]*[\s"]*') if "start" in cells else ("video", r"\s*\S+\s*")
    return line.count(separator) + 1 >= len(columns) and bool(re.fullmatch(pattern, cells.get(name, "")))


def _records(
    file: Iterable[str], separator: str, columns: Sequence[str], path: Path, line: int
) -> Iterator[tuple[str, list[str]]]:
    """Each record's place and cells. Tools that write tabs seldom quote, so there a stray mark is just a character."""
    lines = peekable(file)
    while lines:
        where = f"{path}, line {line}"
        taken = list[str]()
        reader = csv.reader(side_effect(taken.append, lines), delimiter=separator, strict=True, skipinitialspace=True)
        try:
            cells = next(reader)
            if any(_is_a_row(later, separator, columns) for later in taken[1:]):
                raise csv.Error
            line += len(taken)
        except csv.Error:
            first = taken[0].rstrip("\n")
            lines.prepend(*taken[1:])
            line += 1
            if sum(map(len, taken)) > MAX_CELL:
                raise ScriptgraphError(f"{where}: a cell is over the limit of 4 MB. Shorten it.") from None
            if separator == "\t" and "headline" not in columns:
                cells = first.split(separator)
            elif re.search(r'\\".*"$', first):  # whisper.cpp escapes so
                cells = next(csv.reader([first], delimiter=separator, escapechar="\\"))
            else:
                raise ScriptgraphError(
                    f"{where}: a quotation mark opens here and does not close with its cell. Close it, or take it out."
                ) from None
        yield where, cells


def read_rows(path: Path, required: Sequence[str]) -> Iterator[Row]:
    """The rows below the header, which must name the `required` columns. Empty rows are left out."""
    above, separator, headings = _likeliest_header(path, required)
    columns = list(map(_column, headings))
    for name in required:
        if name not in columns and f"{name}frame" in "".join(columns):
            raise ScriptgraphError(f"{path}: its times are in frames. Divide by the frame rate, for `start` and `end`.")
        if columns.count(name) != 1:
            raise ScriptgraphError(
                f"{path}, line {above}: {'two columns mean' if name in columns else 'the header has no column'} "
                f"`{name}`. It needs one each of {', '.join(required)}. Add or rename a column."
            )
    start = dict(zip(columns, headings)).get("start", "").lower()
    units_a_second = next((count for unit, count in _UNITS_A_SECOND.items() if re.search(unit, start)), 0)
    with opened(path) as file:
        for where, cells in _records(islice(file, above, None), separator, columns, path, above + 1):
            if "".join(cells[len(columns) :]).strip():
                raise ScriptgraphError(f"{where}: more cells than columns. Quote text that holds {separator!r}.")
            if "".join(cells).strip() and cells != headings:
                yield Row(dict(zip(columns, cells)), where, separator, units_a_second)
