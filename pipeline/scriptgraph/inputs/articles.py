"""Article files and folders: Markdown, and Koupaee and Wang's two wikiHow tables."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from scriptgraph.inputs.documents import DOCUMENTS
from scriptgraph.inputs.files import Skipped, files_in
from scriptgraph.inputs.tables import Row, find_header, read_rows
from scriptgraph.records import Article
from scriptgraph.text.instructions import precautions_in
from scriptgraph.text.words import one_line

_COLUMNS = ("headline", "title")


def _complete_rows(path: Path, skipped: Skipped) -> Iterator[Row]:
    for row in read_rows(path, _COLUMNS):
        if row["title"] and row["headline"].strip(",; \n"):
            yield row
        else:
            skipped.add("article row without a title or steps", row.where)


def _steps(headline: str) -> tuple[str, ...]:
    pieces = re.split(r"[,;]?[ \t]*\n" if "\n" in headline else r"(?<=[.!?])[\"”')]?[,;]+\s", headline)
    return tuple(step for piece in pieces if (step := one_line(piece).strip(",; ")))


def _precautions(rows: Iterable[Row]) -> tuple[str, ...]:
    """They are all that is kept of the text below the headlines."""
    return tuple(sentence for row in rows for sentence in precautions_in(row["text"]))


def read_wikihow(path: Path, skipped: Skipped) -> Iterator[Article]:
    """Titles keep any digits at their end: whether those count parts is settled against the task's name."""
    rows = _complete_rows(path, skipped)
    if not find_header(path, (*_COLUMNS, "sectionlabel")):
        for row in rows:
            yield Article(one_line(row["title"]), "", _steps(row["headline"]), warnings=_precautions([row]))
        return
    for (title, section), grouped in groupby(rows, lambda row: (row["title"], row["sectionlabel"])):
        own = list(grouped)
        steps = tuple(one_line(row["headline"]) for row in own)
        yield Article(one_line(title), one_line(section), steps, warnings=_precautions(own))


def read_articles(path: Path, skipped: Skipped) -> Iterator[Article]:
    """The parts of every article in a file or folder. Other files are counted in `skipped`."""
    from scriptgraph.inputs.markdown import read_markdown  # its libraries are slow to import

    for file in files_in(path, skipped):
        if file.suffix.lower() in (".csv", ".tsv"):
            yield from read_wikihow(file, skipped)
        elif file.suffix.lower() in DOCUMENTS and not file.name.startswith("~$"):  # Word's lock
            yield from read_markdown(file, skipped)
        else:
            skipped.add("not an article file (.csv .tsv .md .docx)", file)
