"""The commands that make, check, correct and serve a workspace."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option, Typer, echo

from scriptgraph.cli.options import Settings, TaskName, changes_of, tell

app = Typer()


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
    from scriptgraph.workspace.creation import create_workspace

    given = {"articles": wikihow, "captions": captions, "titles": titles, "videos": videos}
    given["labelled"] = (crosstask or []) + (labels or [])
    changes = changes_of(settings, {"train.model": model})
    is_spared = (
        "train.model" not in changes and "model" not in (changes.get("train") or ()) and working_device() == "cpu"
    )
    if is_spared:
        changes["train.model"] = "markov"
    create_workspace(folder, tasks, {kind: paths for kind, paths in given.items() if paths}, changes)
    if is_spared:
        tell("There is no GPU, so the path model is markov. For BART, set train.model: bart in params.yaml.")
    tell(f"Made {folder}. In it, run `scriptgraph check` and then `dvc repro`.")


@app.command()
def check(
    everything: Annotated[bool, Option("--all", help="Read large sources to their end.")] = False,
    moved_to: Annotated[
        list[Path] | None, Option(metavar="DIR", help="Look here for recordings that have moved.")
    ] = None,
) -> None:
    """Check this workspace's inputs and params, without loading a model."""
    from scriptgraph.workspace.checks import check_workspace
    from scriptgraph.workspace.entry import open_workspace

    check_workspace(open_workspace(moved_to or []), everything, echo)


@app.command()
def upgrade() -> None:
    """Bring this workspace's dvc.yaml and params.yaml up to this release. What you added or changed stays."""
    from scriptgraph.workspace import migrations

    changes = migrations.upgrade()
    echo("\n".join([*changes, "Now run `dvc repro`, and commit."]) if changes else "This workspace is current.")


@app.command()
def serve() -> None:
    """Serve this workspace's Prefect deployments, starting a local server if none answers."""
    from scriptgraph_flows.service import serve_workspace

    serve_workspace()


@app.command()
def correct(
    task: TaskName,
    pin: Annotated[
        list[str] | None, Option(metavar="VIDEO", help="Use this video whatever it seems to be about.")
    ] = None,
    step: Annotated[list[str] | None, Option(metavar="TEXT", help="A step to add.")] = None,
) -> None:
    """Add to a task's entry in overrides.yaml, and leave the rest of the file as it is."""
    from scriptgraph.workspace import correction_commands

    if not (pin or step):
        raise BadParameter("give --pin or --step")
    correction_commands.correct(task, pin or [], step or [])
    tell("Wrote it in overrides.yaml. Now run `dvc repro`.")


@app.command()
def freeze(tasks: Annotated[list[str] | None, Argument(metavar="[TASK]...", help="By default, all.")] = None) -> None:
    """Write this workspace's discovered steps into overrides.yaml, where they stay until you edit them."""
    from scriptgraph.workspace import correction_commands

    frozen = correction_commands.freeze(tasks or [])
    tell(f"Wrote the steps of: {'; '.join(frozen)}." if frozen else "There are no discovered steps to write.")


@app.command()
def prune(days: Annotated[int, Option(min=0, help="Keep what was used this recently; 0 keeps nothing.")] = 30) -> None:
    """Remove old entries from this workspace's cache of embeddings and results."""
    from scriptgraph.storage.locks import locked
    from scriptgraph.workspace import layout

    layout.require_workspace()
    with locked("stage"):
        tell(f"Removed {layout.cache.prune(days):,} entries.")


@app.command(hidden=True)
def stage(name: str) -> None:
    """Run one stage of dvc.yaml. DVC calls this."""
    from scriptgraph.workspace.entry import run_stage

    run_stage(name)
