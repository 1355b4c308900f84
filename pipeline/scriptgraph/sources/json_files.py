"""JSON, JSON Lines, and objects too large to hold."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scriptgraph.errors import ScriptgraphError
from scriptgraph.files.versions import check_version
from scriptgraph.params import M, validated
from scriptgraph.sources.opening import MAX_DOCUMENT, opened, read_text

_CHUNK = 2**20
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
    decoder, buffer, position, key = json.JSONDecoder(), "", 0, None
    with opened(path) as file:
        while True:
            try:
                match = _KEY.match(buffer, position)
                if not match or (match[1] == "{") != (key is None):
                    raise ValueError("no member starts here")
                value, end = decoder.raw_decode(buffer, match.end())
                if buffer[end : end + 1] in "0123456789.eE+-":
                    raise ValueError("the value may go on in the next chunk")
                key, position = json.loads(match[2]), end
            except (ValueError, RecursionError):
                buffer, position = buffer[position:], 0
                more = file.read(max(_CHUNK, len(buffer))) if len(buffer) < MAX_DOCUMENT else ""
                if more:
                    buffer += more
                    continue
                if re.fullmatch(r"\s*\{\s*\}\s*" if key is None else r"\s*\}\s*", buffer):
                    return
                place = "at its start" if key is None else f"after the entry {key!r}"
                raise ScriptgraphError(
                    f"{path}: not valid JSON {place}, or an entry is over {MAX_DOCUMENT >> 20} MB. "
                    "If the file was cut short, fetch it again."
                ) from None
            yield str(key), value


def stored(kind: type[M], name: str, document: Any, where: str | Path) -> M:
    """What scriptgraph itself wrote, in the format called `name`."""
    check_version(document.get("format") if isinstance(document, dict) else None, where, name)
    return validated(kind, document, where)
