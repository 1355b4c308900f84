"""The commands that start from a graph."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer, echo, get_text_stream

from scriptgraph.cli.options import Out, Settings, params_of, print_json, tell

app = Typer()

Done = Annotated[list[str] | None, Argument(metavar="[STEP]...", help="The steps done, in your own words or as ids.")]


def _ids_or_words(done: list[str] | None) -> list[str | int]:
    return [int(said) if said.isdecimal() else said for said in done or ()]


@app.command()
def follow(
    graph: Path,
    as_json: Annotated[bool, Option("--json", help="Answer each line with a line of JSON.")] = False,
    settings: Settings = None,
) -> None:
    """Be talked through a task in the terminal."""
    from scriptgraph.api.graphs import Graph
    from scriptgraph.cli import conversation
    from scriptgraph.graph.schema import read_graph_file

    file = read_graph_file(graph)
    lines = get_text_stream("stdin", "utf-8", "replace")
    if as_json:
        print_json(conversation.follow_as_records(Graph(file, params_of(settings)), lines))
    else:
        conversation.follow(file, lines, echo, params_of(settings))


@app.command()
def match(
    questions: Annotated[Path, Argument(help="JSON Lines, each with `steps` and `said`.")], settings: Settings = None
) -> None:
    """Say which steps each remark reports as done. Prints JSON Lines."""
    from scriptgraph.cli import conversation

    print_json(conversation.match(questions, params_of(settings)))


@app.command()
def mcp(
    graphs: Annotated[list[Path], Argument(help="Graphs' JSON files, or folders of them.")], settings: Settings = None
) -> None:
    """Serve these graphs to another program, by the Model Context Protocol over stdio."""
    from scriptgraph.cli.mcp_server import make_server

    make_server(graphs, params_of(settings)).run("stdio")


@app.command("next")
def next_steps(
    source: Annotated[Path, Argument(metavar="GRAPH|MODEL")],
    done: Done = None,
    task: Annotated[str | None, Option(help="For a model: which task.")] = None,
    steps: Annotated[Path | None, Option(help="For a task that the model has not seen: its steps, one a line.")] = None,
) -> None:
    """Say what comes next, and how to finish. Prints JSON."""
    from scriptgraph.cli import conversation

    print_json([conversation.next_steps(source, _ids_or_words(done), task, steps)], indent=1)


@app.command()
def verify(
    graph: Path,
    done: Done = None,
    unfinished: Annotated[bool, Option("--unfinished", help="More steps are to come.")] = False,
) -> None:
    """Look for missing and misordered steps. Prints JSON, and exits with 3 if there are any."""
    from scriptgraph.api.graphs import load_graph

    check = load_graph(graph).check(_ids_or_words(done), finished=not unfinished)
    print_json([{"ok": check.ok, **asdict(check)}], indent=1)
    raise Exit(0 if check.ok else 3)


@app.command()
def diff(old: Path, new: Path) -> None:
    """Compare two versions of a graph, or of a folder of graphs."""
    from scriptgraph.graph.comparison import changes_in_words
    from scriptgraph.graph.schema import read_graphs

    echo(changes_in_words(read_graphs(old), read_graphs(new)))


@app.command()
def schema() -> None:
    """Print the JSON Schema of a graph file."""
    from scriptgraph.graph.schema import GraphFile

    print_json([{"$schema": "https://json-schema.org/draft/2020-12/schema"} | GraphFile.model_json_schema()], indent=1)


@app.command()
def sheet(graphs: Path, out: Out, seed: int = 0) -> None:
    """Write a blind sheet of true/false questions for raters, and its key."""
    from scriptgraph.evaluation.sheets import write_sheet
    from scriptgraph.graph.schema import read_graphs

    count = write_sheet(list(read_graphs(graphs).values()), out, seed)
    tell(f"{count} questions in {out / 'sheet.csv'}. Keep {out / 'key.csv'} from the raters.")


@app.command()
def tally(
    key: Path,
    sheets: Annotated[list[Path], Argument(help="One returned sheet for each rater.")],
    categories: Annotated[Path | None, Option(help="A table of task and category.")] = None,
) -> None:
    """Score the raters' sheets by relation and by category. Prints JSON."""
    from scriptgraph.evaluation.sheets import score_sheets

    print_json([score_sheets(key, sheets, categories)], indent=1)
