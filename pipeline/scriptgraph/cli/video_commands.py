"""The commands that read videos, with no workspace."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Exit, Option, Typer, echo

from scriptgraph.cli.options import (
    VIDEOS,
    GraphPath,
    Out,
    Settings,
    TaskName,
    Videos,
    changes_of,
    params_of,
    print_json,
    tell,
)
from scriptgraph.errors import ScriptgraphError

app = Typer()


@app.command()
def induce(
    task: TaskName,
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the graph's files and index.html.")],
    videos: Annotated[list[Path] | None, VIDEOS] = None,
    steps: Annotated[
        Path | None, Option(help="The steps: one a line, or a Markdown procedure. Without it, they are discovered.")
    ] = None,
    labels: Annotated[Path | None, Option(help="A table of video, start, end and label.")] = None,
    settings: Settings = None,
) -> None:
    """Make one task's graph, checklist and page from its videos, with no workspace."""
    from scriptgraph.api.one_task import induce_with
    from scriptgraph.report.summary import summary, to_review

    graph = induce_with(task, videos or [], steps, labels, out, params_of(settings))
    tell(*summary(graph), *to_review(graph), f"Open {out / 'index.html'} to read the plan.")


@app.command()
def audit(
    graph: GraphPath,
    videos: Videos,
    as_json: Annotated[bool, Option("--json", help="Print JSON Lines.")] = False,
    settings: Settings = None,
) -> None:
    """Say which steps each video is heard to do, to deny or to do out of order. Exits with 3 unless all are ok."""
    from scriptgraph.api.audits import audit_files
    from scriptgraph.cli.audit_text import in_words
    from scriptgraph.graph.schema import read_graph_file

    file = read_graph_file(graph)
    audits = audit_files(file, videos, params_of(settings))
    if as_json:
        print_json(audits)
    else:
        echo(in_words(audits, file).encode())
    raise Exit(0 if all(one.ok for one in audits) else 3)


@app.command()
def segment(graph: GraphPath, videos: Videos, settings: Settings = None) -> None:
    """Print when each step is seen in recordings or .npy files of features, as a JSON line for each video."""
    from scriptgraph.api.segments import segment_files
    from scriptgraph.graph.schema import read_graph_file

    params_of(settings)  # for the device
    print_json(segment_files(read_graph_file(graph), videos))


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

        print_json(ground_files(steps, task, videos, params_of(settings, {"narration.method": method})))
    elif workspace and task and not steps:
        from scriptgraph.api.workspaces import Workspace

        print_json(Workspace(workspace, changes_of(settings, {"narration.method": method})).ground(task, videos))
    else:
        raise BadParameter("give either --steps, or --workspace and --task")


@app.command()
def discover(videos: Videos, task: TaskName = "", settings: Settings = None) -> None:
    """Find a task's steps in its videos. Prints one a line, in their usual order."""
    from scriptgraph.grounding.given_videos import open_videos
    from scriptgraph.records import Library
    from scriptgraph.steps.discovery import find_steps

    with open_videos(videos, params_of(settings)) as (given, listener):
        found = find_steps(given, Library(task, ()), listener)
    if found.problem:
        raise ScriptgraphError(f"{videos[0]}: {found.problem} yourself.")
    echo("\n".join(step.text for step in found.steps).encode())


@app.command()
def score(
    labels: Annotated[Path, Argument(help="A table of task, video, start, end and label: where each step is said.")],
    videos: Videos,
    settings: Settings = None,
) -> None:
    """Score the trained reader, and the model that llm.model names, on your labels. Prints JSON Lines."""
    from scriptgraph.evaluation.reader_scores import score_readers

    print_json(score_readers(labels, videos, params_of(settings)))


@app.command()
def transcribe(
    media: Annotated[list[Path], Argument(help="Audio or video files, or folders of them.")],
    out: Out,
    settings: Settings = None,
) -> None:
    """Write a WebVTT file for each recording."""
    from scriptgraph.cli import input_files

    input_files.transcribe(media, out, params_of(settings))


@app.command()
def read(paths: Annotated[list[Path], Argument(help="Captions, articles or tables, or folders of them.")]) -> None:
    """Show what the readers make of these files. Prints JSON Lines."""
    from scriptgraph.cli import input_files

    print_json(input_files.read(paths))
