"""Article files and folders: Markdown, and Koupaee and Wang's two wikiHow tables."""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from scriptgraph.inputs.documents import DOCUMENTS
from scriptgraph.inputs.files import Skipped, files_in, suffix_of
from scriptgraph.inputs.tables import Row, read_rows
from scriptgraph.records import Article
from scriptgraph.text.instructions import precautions_in
from scriptgraph.text.words import one_line


def _steps(headline: str) -> Iterator[str]:
    for piece in re.split(r"[,;]?[ \t]*\n" if "\n" in headline else r"(?<=[.!?])[\"”')]?[,;]+\s", headline):
        if step := one_line(piece).strip(",; "):
            yield step


def _read_wikihow(path: Path, skipped: Skipped) -> Iterator[Article]:
    """Titles keep any digits at their end: whether those count parts is settled against the task's name."""

    def part_of(row: Row) -> object:
        """In `wikihowSep.csv` a row is a step. In `wikihowAll.csv` it is a whole part."""
        return (row["title"], row["sectionlabel"]) if "sectionlabel" in row.cells else row.where

    for _, rows in groupby(read_rows(path, ("headline", "title")), part_of):
        steps = list[str]()
        warnings = list[str]()  # all that is kept of the text below the headlines
        for row in rows:
            if row["title"] and row["headline"].strip(",; \n"):
                steps += [one_line(row["headline"])] if "sectionlabel" in row.cells else _steps(row["headline"])
                warnings += precautions_in(row["text"])
            else:
                skipped.add("article row without a title or steps", row.where)
        if steps:
            yield Article(one_line(row["title"]), one_line(row["sectionlabel"]), tuple(steps), warnings=tuple(warnings))


def read_articles(path: Path, skipped: Skipped) -> Iterator[Article]:
    """The parts of every article in a file or folder. Other files are counted in `skipped`."""
    from scriptgraph.inputs.markdown import read_markdown  # its libraries are slow to import

    for file in files_in(path, skipped):
        if suffix_of(file) in (".csv", ".tsv"):
            yield from _read_wikihow(file, skipped)
        elif suffix_of(file) in DOCUMENTS:
            yield from read_markdown(file, skipped)
        else:
            skipped.add("not an article file (.csv .tsv .md .docx)", file)
