"""The command line. Each command imports what it needs when it runs, so that `--help` is quick."""

import logging
import sys
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from scriptgraph.errors import PASSING_FAULT_EXIT, PassingFault, ScriptgraphError

if TYPE_CHECKING:
    from scriptgraph.params import Params

app = typer.Typer(
    help="Graph scripts of sequential, optional and interchangeable steps, from how-to articles and videos.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
Settings = Annotated[
    list[str] | None, Option("--set", "-S", metavar="KEY=VALUE", help="Change a default of params.yaml.")
]
ModelName = Annotated[str | None, Option(metavar="NAME", help="bart (the default), bart-paper or markov.")]
ModelFolder = Annotated[Path, Argument(metavar="MODEL", help="A model folder.")]
Videos = Annotated[list[Path], Argument(metavar="VIDEOS...", help="Caption, audio or video files, or folders of them.")]
Out = Annotated[Path, Option(help="The folder to write.")]
TaskName = Annotated[str, Option(metavar="NAME", help="The task's name.")]
Done = Annotated[list[str] | None, Argument(metavar="[STEP]...", help="The steps done, in your own words or as ids.")]


def _changes(settings: list[str] | None, flags: dict[str, str | None]) -> dict[str, Any]:
    from scriptgraph.params import parse_settings

    return parse_settings(settings or []) | {key: value for key, value in flags.items() if value}


def _params(settings: list[str] | None, flags: dict[str, str | None] | None = None) -> "Params":
    from scriptgraph.compute import use_device
    from scriptgraph.params import load_params

    params = load_params(None, _changes(settings, flags or {}))
    use_device(params.device)
    return params


def _ids_or_words(done: list[str] | None) -> list[str | int]:
    return [int(said) if said.isdecimal() else said for said in done or ()]


def _print_json(records: Iterable[Any], indent: int | None = None) -> None:
    from scriptgraph.storage.disk import to_json

    for record in records:
        typer.echo(to_json(record, indent).encode())


@app.command()
def induce(
    videos: Videos,
    task: TaskName,
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the graph's files and index.html.")],
    steps: Annotated[
        Path | None, Option(help="The steps: one a line, or a Markdown procedure. Without it, they are discovered.")
    ] = None,
    settings: Settings = None,
) -> None:
    """Make one task's graph, checklist and page from its videos, with no workspace."""
    from scriptgraph.api.inducing import PAGE, induce_with
    from scriptgraph.report.summary import summary, to_review

    graph = induce_with(task, videos, steps, out, _params(settings))
    typer.echo("\n".join([*summary(graph), *to_review(graph), f"Open {out / PAGE} to read the plan."]), err=True)


@app.command()
def audit(
    graph: Annotated[Path, Argument(metavar="GRAPH", help="A graph's JSON file.")],
    videos: Videos,
    as_json: Annotated[bool, Option("--json", help="Print JSON Lines.")] = False,
    settings: Settings = None,
) -> None:
    """Say which steps each video is heard to do, to deny or to do out of order. Exits with 3 unless all are ok."""
    from scriptgraph.api.auditing import audit_files
    from scriptgraph.cli.audit_text import in_words
    from scriptgraph.graph.schema import read_graph_file

    file = read_graph_file(graph)
    audits = audit_files(file, videos, _params(settings))
    if as_json:
        _print_json(audits)
    else:
        typer.echo(in_words(audits, file).encode())
    raise typer.Exit(0 if all(one.ok for one in audits) else 3)


@app.command()
def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")],
    tasks: Annotated[Path | None, Option(help="Task names, one a line.")] = None,
    wikihow: Annotated[list[Path] | None, Option(help="A wikiHow CSV, or Markdown procedures.")] = None,
    captions: Annotated[list[Path] | None, Option(help="A caption file, or a folder of them.")] = None,
    titles: Annotated[list[Path] | None, Option(help="A table of video_id and title, or HowTo100M_v1.csv.")] = None,
    crosstask: Annotated[list[Path] | None, Option(help="The CrossTask release, as a zip or a folder.")] = None,
    labels: Annotated[list[Path] | None, Option(help="A table of task, video, start, end and label.")] = None,
    model: Annotated[
        str | None,
        Option(metavar="NAME", help="bart, bart-paper or markov. By default bart with a GPU, and else markov."),
    ] = None,
    videos: Annotated[list[Path] | None, Option(help="A recording or caption file, or a folder of them.")] = None,
    settings: Settings = None,
) -> None:
    """Make a workspace for `dvc repro`. With no source, it holds the synthetic sample."""
    from scriptgraph.compute import working_device
    from scriptgraph.workspace.creating import create_workspace

    labelled = [*(crosstask or ()), *(labels or ())]
    given = {"articles": wikihow, "captions": captions, "titles": titles, "videos": videos, "labelled": labelled}
    changes = _changes(settings, {"train.model": model})
    is_spared = "train.model" not in changes and "model" not in changes.get("train", ()) and working_device() == "cpu"
    changes |= {"train.model": "markov"} if is_spared else {}
    create_workspace(folder, tasks, {kind: paths or [] for kind, paths in given.items()}, changes)
    if is_spared:
        typer.echo(
            "There is no GPU, so the path model is markov. For BART, set train.model: bart in params.yaml.", err=True
        )
    typer.echo(f"Made {folder}. In it, run `scriptgraph check` and then `dvc repro`.", err=True)


@app.command()
def check(
    everything: Annotated[bool, Option("--all", help="Read large sources to their end.")] = False,
    moved_to: Annotated[
        list[Path] | None, Option(metavar="DIR", help="Look here for recordings that have moved.")
    ] = None,
) -> None:
    """Check this workspace's inputs and params, without loading a model."""
    from scriptgraph.workspace.checking import check_workspace
    from scriptgraph.workspace.dag.running import open_workspace

    check_workspace(open_workspace(moved_to or []), everything, typer.echo)


@app.command()
def upgrade() -> None:
    """Bring this workspace's dvc.yaml and params.yaml up to this release. What you added or changed stays."""
    from scriptgraph.workspace.dag import upgrading

    changes = upgrading.upgrade()
    typer.echo("\n".join([*changes, "Now run `dvc repro`, and commit."]) if changes else "This workspace is current.")


@app.command()
def serve() -> None:
    """Serve this workspace's Prefect deployments, starting a local server if none answers."""
    from scriptgraph_flows.serving import serve_workspace

    serve_workspace()


@app.command()
def ground(
    videos: Videos,
    steps: Annotated[Path | None, Option(help="The steps: one a line, a Markdown procedure, or a graph.")] = None,
    workspace: Annotated[
        Path | None, Option(help="Use this workspace's steps for --task, and what it learned.")
    ] = None,
    task: Annotated[str, Option(help="The task's name, which each record then carries.")] = "",
    method: Annotated[str | None, Option(metavar="NAME", help="joint (the default) or paper.")] = None,
    settings: Settings = None,
) -> None:
    """Find the steps in narrated videos. Prints JSON Lines."""
    if steps and not workspace:
        from scriptgraph.grounding.given_videos import ground_files

        _print_json(ground_files(steps, task, videos, _params(settings, {"narration.method": method})))
    elif workspace and task and not steps:
        from scriptgraph.api.workspaces import Workspace

        _print_json(Workspace(workspace, _changes(settings, {"narration.method": method})).ground(task, videos))
    else:
        raise typer.BadParameter("give either --steps, or --workspace and --task")


@app.command()
def discover(videos: Videos, task: TaskName = "", settings: Settings = None) -> None:
    """Find a task's steps in its videos. Prints one a line, in their usual order."""
    from scriptgraph.grounding.given_videos import open_videos
    from scriptgraph.records import Library
    from scriptgraph.steps.discovery import find_steps

    with open_videos(videos, _params(settings)) as (given, listener):
        found = find_steps(given, Library(task, ()), listener).or_refuse(videos[0])
    typer.echo("\n".join(step.text for step in found.steps).encode())


@app.command()
def score(
    labels: Annotated[Path, Argument(help="A table of task, video, start, end and label: where each step is said.")],
    videos: Videos,
    settings: Settings = None,
) -> None:
    """Score the trained reader, and the model that llm.model names, on your labels. Prints JSON Lines."""
    from scriptgraph.evaluation.reader_scores import score_readers

    _print_json(score_readers(labels, videos, _params(settings)))


@app.command()
def freeze(tasks: Annotated[list[str] | None, Argument(metavar="[TASK]...", help="By default, all.")] = None) -> None:
    """Write this workspace's discovered steps into overrides.yaml, where they stay until you edit them."""
    from scriptgraph.workspace import freezing

    frozen = freezing.freeze(tasks or [])
    told = f"Wrote the steps of: {'; '.join(frozen)}." if frozen else "There are no discovered steps to write."
    typer.echo(told, err=True)


@app.command()
def review(port: Annotated[int, Option(min=0, max=65535, help="By default, any that is free.")] = 0) -> None:
    """Serve this workspace's page with editing, on 127.0.0.1. Each change goes into overrides.yaml."""
    from scriptgraph.workspace.dag.running import open_workspace
    from scriptgraph.workspace.review.server import serve_review

    serve_review(open_workspace(), port, typer.echo)


@app.command()
def correct(
    task: TaskName,
    pin: Annotated[
        list[str] | None, Option(metavar="VIDEO", help="Use this video whatever it seems to be about.")
    ] = None,
    step: Annotated[list[str] | None, Option(metavar="TEXT", help="A step to add.")] = None,
) -> None:
    """Add to a task's entry in overrides.yaml, and leave the rest of the file as it is."""
    from scriptgraph.workspace import freezing

    if not (pin or step):
        raise typer.BadParameter("give --pin or --step")
    freezing.correct(task, pin or [], step or [])
    typer.echo("Wrote it in overrides.yaml. Now run `dvc repro`.", err=True)


@app.command()
def transcribe(
    media: Annotated[list[Path], Argument(help="Audio or video files, or folders of them.")],
    out: Out,
    settings: Settings = None,
) -> None:
    """Write a WebVTT file for each recording."""
    from scriptgraph.cli import input_files

    input_files.transcribe(media, out, _params(settings))


@app.command()
def read(paths: Annotated[list[Path], Argument(help="Captions, articles or tables, or folders of them.")]) -> None:
    """Show what the readers make of these files. Prints JSON Lines."""
    from scriptgraph.cli import input_files

    _print_json(input_files.read(paths))


@app.command()
def match(questions: Annotated[Path, Argument(help="JSON Lines, each with `steps` and `said`.")]) -> None:
    """Say which steps each remark reports as done. Prints JSON Lines."""
    from scriptgraph.cli import conversation

    _print_json(conversation.match(questions))


@app.command()
def follow(
    graph: Path, as_json: Annotated[bool, Option("--json", help="Answer each line with a line of JSON.")] = False
) -> None:
    """Be talked through a task in the terminal."""
    from scriptgraph.api.graphs import Graph
    from scriptgraph.cli import conversation
    from scriptgraph.graph.schema import read_graph_file

    file = read_graph_file(graph)
    lines = typer.get_text_stream("stdin", "utf-8", "replace")
    if as_json:
        _print_json(conversation.follow_as_records(Graph(file), lines))
    else:
        conversation.follow(file, lines, typer.echo)


@app.command()
def mcp(graphs: Annotated[list[Path], Argument(help="Graphs' JSON files, or folders of them.")]) -> None:
    """Serve these graphs to another program, by the Model Context Protocol over stdio."""
    from scriptgraph.cli.mcp_server import make_server

    make_server(graphs).run("stdio")


@app.command()
def fit(
    paths: Annotated[Path, Argument(help="A path set, as JSON Lines.")],
    out: Annotated[Path, Option(help="The model folder to write.")],
    model: ModelName = None,
    pretrain: Annotated[Path | None, Option(help="A path set of narrated videos, to train on first.")] = None,
    settings: Settings = None,
) -> None:
    """Train a path model. If it is stopped, the same command goes on from the last checkpoint."""
    from scriptgraph.cli import models

    models.fit(paths, pretrain, out, _params(settings, {"train.model": model}))


@app.command()
def predict(
    model: ModelFolder, queries: Annotated[Path, Argument(help="Queries, as JSON Lines.")], settings: Settings = None
) -> None:
    """Rank the next steps and complete each query. Prints JSON Lines."""
    from scriptgraph.cli import models

    _print_json(models.predict(model, queries, _params(settings)))


@app.command()
def graph(model: ModelFolder, out: Out, settings: Settings = None) -> None:
    """Decode each task's graph, as JSON, SVG, DOT, Mermaid, GraphML and a Markdown checklist."""
    from scriptgraph.cli import models

    models.graph(model, out, _params(settings))


@app.command("next")
def next_steps(
    source: Annotated[Path, Argument(metavar="GRAPH|MODEL")],
    done: Done = None,
    task: Annotated[str | None, Option(help="For a model: which task.")] = None,
    steps: Annotated[Path | None, Option(help="For a task that the model has not seen: its steps, one a line.")] = None,
) -> None:
    """Say what comes next, and how to finish. Prints JSON."""
    from scriptgraph.cli import conversation

    _print_json([conversation.next_steps(source, _ids_or_words(done), task, steps)], indent=1)


@app.command()
def verify(
    graph: Path,
    done: Done = None,
    unfinished: Annotated[bool, Option("--unfinished", help="More steps are to come.")] = False,
) -> None:
    """Look for missing and misordered steps. Prints JSON, and exits with 3 if there are any."""
    from scriptgraph.api.graphs import load_graph

    check = load_graph(graph).check(_ids_or_words(done), finished=not unfinished)
    _print_json([{"ok": check.ok, **asdict(check)}], indent=1)
    raise typer.Exit(0 if check.ok else 3)


@app.command()
def diff(old: Path, new: Path) -> None:
    """Compare two versions of a graph, or of a folder of graphs."""
    from scriptgraph.graph.comparison import changes_in_words
    from scriptgraph.graph.schema import read_graphs

    typer.echo(changes_in_words(read_graphs(old), read_graphs(new)))


@app.command()
def schema() -> None:
    """Print the JSON Schema of a graph file."""
    from scriptgraph.graph.schema import GraphFile

    _print_json([{"$schema": "https://json-schema.org/draft/2020-12/schema"} | GraphFile.model_json_schema()], indent=1)


@app.command()
def sheet(graphs: Path, out: Out, seed: int = 0) -> None:
    """Write a blind sheet of true/false questions for raters, and its key."""
    from scriptgraph.evaluation.sheets import write_sheet
    from scriptgraph.graph.schema import read_graphs

    count = write_sheet(list(read_graphs(graphs).values()), out, seed)
    typer.echo(f"{count} questions in {out / 'sheet.csv'}. Keep {out / 'key.csv'} from the raters.", err=True)


@app.command()
def tally(
    key: Path,
    sheets: Annotated[list[Path], Argument(help="One returned sheet for each rater.")],
    categories: Annotated[Path | None, Option(help="A table of task and category.")] = None,
) -> None:
    """Score the raters' sheets by relation and by category. Prints JSON."""
    from scriptgraph.evaluation.sheets import score_sheets

    _print_json([score_sheets(key, sheets, categories)], indent=1)


@app.command()
def prune(days: Annotated[int, Option(min=0, help="Keep what was used this recently; 0 keeps nothing.")] = 30) -> None:
    """Remove old entries from this workspace's cache of embeddings and results."""
    from scriptgraph.storage.cache import Cache
    from scriptgraph.workspace import layout, locks

    layout.require_workspace()
    with locks.locked("stage"):
        typer.echo(f"Removed {Cache(layout.CACHE).prune(days):,} entries.", err=True)


@app.command(hidden=True)
def stage(name: str) -> None:
    """Run one stage of dvc.yaml. DVC calls this."""
    from scriptgraph.workspace.dag.running import run_stage

    run_stage(name)


def main() -> None:
    log = logging.getLogger("scriptgraph")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        app(prog_name="scriptgraph")
    except (ScriptgraphError, OSError) as error:
        typer.echo(f"error: {error}", err=True)
        sys.exit(PASSING_FAULT_EXIT if isinstance(error, PassingFault) else 1)
