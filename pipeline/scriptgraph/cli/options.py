"""The arguments that several commands share, and their output."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, echo

if TYPE_CHECKING:
    from scriptgraph.params import Params

Settings = Annotated[
    list[str] | None, Option("--set", "-S", metavar="KEY=VALUE", help="Change a default of params.yaml.")
]
VIDEOS = Argument(metavar="VIDEOS...", help="Caption, audio, video or .npy files, or folders of them.")
Videos = Annotated[list[Path], VIDEOS]
GraphPath = Annotated[Path, Argument(metavar="GRAPH", help="A graph's JSON file.")]
Out = Annotated[Path, Option(metavar="DIR", help="The folder to write.")]
TaskName = Annotated[str, Option(metavar="NAME", help="The task's name.")]


def changes_of(settings: list[str] | None, flags: dict[str, str | None] | None = None) -> dict[str, Any]:
    """By dotted key: the `-S` settings, and those `flags` that were given."""
    from scriptgraph.params import parse_settings

    return parse_settings(settings or []) | {key: value for key, value in (flags or {}).items() if value}


def params_of(settings: list[str] | None, flags: dict[str, str | None] | None = None) -> "Params":
    from scriptgraph.params import load_params

    return load_params(None, changes_of(settings, flags))


def print_json(records: Iterable[Any], indent: int | None = None) -> None:
    from scriptgraph.storage.disk import to_json

    for record in records:
        echo(to_json(record, indent).encode())


def tell(*lines: str) -> None:
    """What is no result goes to stderr."""
    echo("\n".join(lines), err=True)
