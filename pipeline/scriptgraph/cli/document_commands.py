"""The commands with which a graph is corrected and handed over."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer, echo

from scriptgraph.cli.options import GraphPath, tell

app = Typer()


@app.command()
def review(
    folder: Annotated[
        Path, Argument(metavar="[DIR]", help="A workspace, or a folder that `induce` has written.")
    ] = Path(),
    port: Annotated[int, Option(min=0, max=65535, help="By default, any that is free.")] = 0,
) -> None:
    """Serve the page with editing, on 127.0.0.1. Each change goes into the folder's overrides.yaml."""
    from scriptgraph.workspace.review.server import serve_review

    serve_review(folder, port, echo)


@app.command()
def export(graph: GraphPath, out: Annotated[Path, Option(metavar="FILE", help="A .docx, .md or .html file.")]) -> None:
    """Write a graph as a document to hand over, with its warnings, steps and pictures."""
    from scriptgraph.workspace.graph_folder import export_document

    export_document(graph, out)
    tell(f"Wrote {out}.")
