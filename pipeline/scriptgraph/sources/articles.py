"""Article files and folders."""

from collections.abc import Callable, Iterator
from pathlib import Path

from scriptgraph.core.records import Article
from scriptgraph.sources.markdown import read_markdown
from scriptgraph.sources.text import Skipped, files_in
from scriptgraph.sources.wikihow import read_wikihow

READERS: dict[str, Callable[[Path, Skipped], Iterator[Article]]] = {
    ".csv": read_wikihow,
    ".tsv": read_wikihow,
    ".md": read_markdown,
    ".markdown": read_markdown,
}


def read_articles(path: Path, skipped: Skipped) -> Iterator[Article]:
    for file in files_in(path, skipped):
        if reader := READERS.get(file.suffix.lower()):
            yield from reader(file, skipped)
        else:
            skipped.add(f"not an article file ({' '.join(READERS)})", file)
