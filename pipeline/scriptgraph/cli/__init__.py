"""The command line. Each command imports what it needs when it runs, so that `--help` is quick."""

import logging
import sys

import typer

from scriptgraph.cli import document_commands, graph_commands, model_commands, video_commands, workspace_commands
from scriptgraph.errors import PASSING_FAULT_EXIT, PassingFault, ScriptgraphError
from scriptgraph.progress import log

app = typer.Typer(
    help="Graph scripts of sequential, optional and interchangeable steps, from how-to articles and videos.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for commands in (video_commands, workspace_commands, document_commands, graph_commands, model_commands):
    app.add_typer(commands.app)


def main() -> None:
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        app(prog_name="scriptgraph")
    except (ScriptgraphError, OSError) as error:
        typer.echo(f"error: {error}", err=True)
        sys.exit(PASSING_FAULT_EXIT if isinstance(error, PassingFault) else 1)
