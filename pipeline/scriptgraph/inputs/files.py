"""Opening text and JSON files, and reporting what a reader leaves out."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

import chardet

from scriptgraph.errors import ScriptgraphError
from scriptgraph.params import M, validated
from scriptgraph.progress import log
from scriptgraph.storage.versions import check_version
from scriptgraph.text.words import one_line

MAX_DOCUMENT = 64 * 2**20  # for what is read whole: one video's captions, one procedure, one list
_BROKEN_LINK = "link that leads nowhere"
# With every encoding allowed, a short file with one accent is often taken for another alphabet.
_ENCODINGS = "utf-8 utf-8-sig utf-16 cp1252 cp1251 cp932 cp949 gb18030".split()
_CHUNK = 2**20


def as_text(name: object) -> str:
    """A file's name that can be printed and stored, even if it is not UTF-8."""
    return str(name).encode(errors="backslashreplace").decode().replace("\\udc", "%")


def suffix_of(path: Path) -> str:
    """In small letters, since cameras and Windows write capitals."""
    return path.suffix.lower()


class Skipped:
    """How much was left out for each reason, with the first place where it happened."""

    def __init__(self) -> None:
        self.counts = Counter[str]()
        self.first = dict[str, str]()

    def add(self, reason: str, where: object) -> None:
        self.counts[reason] += 1
        self.first.setdefault(reason, as_text(where))

    def refuse_broken_links(self) -> None:
        """A video may be behind one, so they are not merely counted."""
        if link := self.first.get(_BROKEN_LINK):
            raise ScriptgraphError(f"{link}: this link leads nowhere. Mend it or delete it.")

    def lines(self) -> list[str]:
        return [f"Skipped {count:,}: {reason} (first at {self.first[reason]})" for reason, count in self.counts.items()]

    def report(self) -> None:
        for line in self.lines():
            log.warning("%s", line)


@contextmanager
def opened(path: Path) -> Iterator[TextIO]:
    """The file as text, in the encoding that its first megabyte shows."""
    try:
        with path.open("rb") as raw:
            head = raw.read(_CHUNK)
        found = not head.isascii() and chardet.detect(head, include_encodings=_ENCODINGS, max_bytes=_CHUNK)["encoding"]
        with path.open(encoding=found or "utf-8") as file:
            yield file
    except UnicodeError:
        raise ScriptgraphError(f"{path}: not text in one known encoding. Save it as UTF-8.") from None
    except OSError as error:
        raise ScriptgraphError(f"{path}: {error.strerror}. Check the path.") from None


def read_text(path: Path) -> str:
    with opened(path) as file:
        text = file.read(MAX_DOCUMENT + 1)
    if len(text) > MAX_DOCUMENT:
        raise ScriptgraphError(f"{path}: over the limit of {MAX_DOCUMENT >> 20} MB for this kind of file. Split it.")
    return text


def read_lines(path: Path) -> list[str]:
    """A list with one item a line. Empty lines are not items."""
    return list(map(one_line, re.findall(r"\S.*", read_text(path))))


def files_in(path: Path, skipped: Skipped | None = None, entered: set[Path] | None = None) -> list[Path]:
    """The file itself, or the files below a folder that are not hidden. Links are followed, to each folder once.

    Args:
        path: A file or a folder.
        skipped: Counts broken links, devices and folders that are read already.
        entered: Those folders, as the search goes down.
    """
    if not path.exists():
        raise ScriptgraphError(f"{path}: no such file or folder. Check the path.")
    if not path.is_dir():
        return [path]
    skipped = skipped or Skipped()
    entered = entered or set(path.resolve().parents)
    entered.add(path.resolve())
    files = []
    for inner in sorted(path.iterdir()):
        if inner.name.startswith((".", "~$")):  # the second is a lock of Word or Excel
            continue
        if inner.is_file() or (inner.is_dir() and inner.resolve() not in entered):
            files += files_in(inner, skipped, entered)
        else:
            skipped.add("link to a folder that is read already, or a device" if inner.exists() else _BROKEN_LINK, inner)
    return files


_KEY = re.compile(r'\s*([{,])\s*("(?:[^"\\]|\\.)*")\s*:\s*')


def parse_json(text: str, where: str | Path) -> Any:
    try:
        return json.loads(text)
    except RecursionError:
        raise ScriptgraphError(f"{where}: nested too deeply to be in a known format. Check the file.") from None
    except ValueError as error:
        raise ScriptgraphError(f"{where}: not valid JSON ({error}). Correct it, or fetch the file again.") from None


def read_json(path: Path) -> Any:
    return parse_json(read_text(path), path)


def first_character(path: Path) -> str:
    with opened(path) as file:
        return file.read(4096).lstrip()[:1]


def read_json_lines(path: Path) -> Iterator[tuple[str, Any]]:
    """Each record, after the place where it stands."""
    with opened(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_DOCUMENT), ""), 1):
            where = f"{path}, line {number}"
            if len(line) == MAX_DOCUMENT:
                raise ScriptgraphError(f"{where}: over the limit of {MAX_DOCUMENT >> 20} MB a line. Split it.")
            if line.strip():
                yield where, parse_json(line, where)


def read_members(path: Path) -> Iterator[tuple[str, Any]]:
    """The members of one large object, in flat memory. Streaming parsers refuse the bare NaN in HowTo100M."""
    buffer = ""
    position = 0
    key = None
    with opened(path) as file:
        while True:
            with suppress(ValueError, RecursionError):  # the member goes on in the next chunk
                if (found := _KEY.match(buffer, position)) and (found[1] == "{") == (key is None):
                    value, end = json.JSONDecoder().raw_decode(buffer, found.end())
                    if buffer[end : end + 1] not in "0123456789.eE+-":
                        key = json.loads(found[2])
                        position = end
                        yield key, value
                        continue
            buffer = buffer[position:]
            position = 0
            more = file.read(max(_CHUNK, len(buffer)))
            if len(buffer) >= MAX_DOCUMENT or not more:
                break
            buffer += more
    if not re.fullmatch(r"\s*\{\s*\}\s*" if key is None else r"\s*\}\s*", buffer):
        raise ScriptgraphError(
            f"{path}: not valid JSON {'at its start' if key is None else f'after the entry {key!r}'}, "
            f"or an entry is over {MAX_DOCUMENT >> 20} MB. If the file was cut short, fetch it again."
        )


def stored(kind: type[M], name: str, document: Any, where: str | Path) -> M:
    """What scriptgraph itself wrote, in the format called `name`."""
    check_version(document.get("format") if isinstance(document, dict) else None, where, name)
    return validated(kind, document, where)


def read_stored(kind: type[M], name: str, path: Path) -> M:
    """The same from a file that a run keeps for the next. Before the first, it has only its defaults."""
    return stored(kind, name, read_json(path), path) if path.exists() else kind()
