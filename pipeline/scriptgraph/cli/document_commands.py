"""The commands with which a graph is corrected and handed over."""

from pathlib import Path
from typing import Annotated

import typer

from scriptgraph.cli.options import GraphPath, tell

app = typer.Typer()


@app.command()
def export(
    graph: GraphPath, out: Annotated[Path, typer.Option(metavar="FILE", help="A .docx, .md or .html file.")]
) -> None:
    """Write a graph as a document to hand over, with its warnings, steps and pictures."""
    from scriptgraph.workspace.graph_folder import export_document

    export_document(graph, out)
    tell(f"Wrote {out}.")
