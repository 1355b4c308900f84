"""Opening a workspace, and running one of its stages."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from scriptgraph.errors import ScriptgraphError
from scriptgraph.params import TEMPLATE, Params, load_params, read_yaml
from scriptgraph.progress import log
from scriptgraph.storage.disk import PACKAGE, link, write_if_changed
from scriptgraph.storage.versions import FORMATS, check_version
from scriptgraph.workspace import layout, locks
from scriptgraph.workspace.dag import format1
from scriptgraph.workspace.dag.declarations import BY_NAME, with_missing_makers
from scriptgraph.workspace.dag.fingerprints import ignore_dangling_links, linked_content, write_fingerprints
from scriptgraph.workspace.dag.rendering import PLUMBING, ignore_outputs
from scriptgraph.workspace.parents import end_with, running_parents

OUTDATED = f"This workspace's {layout.DAG} is from an earlier release. `scriptgraph upgrade` makes it current."
_ABOUT_THE_LINK = "A link to the installed package, so that stages rerun when their code changes.\n"


def read_dag() -> tuple[int, set[str]]:
    """The format of the workspace in the current folder, and the names of its stages."""
    layout.require_workspace()
    dag = read_yaml(layout.DAG)
    entries = [entry for entry in dag.get("vars") or [] if isinstance(entry, dict)]
    version = next((entry["format"] for entry in entries if "format" in entry), 1)
    check_version(version, layout.DAG, "workspace")
    return version, set(dag.get("stages") or ())


def _link_code(version: int, stages: set[str], params: Params) -> None:
    """Let dvc.yaml depend on the installed package by a path that is the same on every machine."""
    write_if_changed(layout.CODE / "README", _ABOUT_THE_LINK)
    if version == 1:
        format1.write_stand_ins(params)
        link(layout.CODE / "scriptgraph", Path("..", format1.STAND_INS.name))
        return
    moved = link(layout.CODE / "scriptgraph", PACKAGE) | link(layout.CODE / "defaults.yaml", TEMPLATE / "params.yaml")
    # DVC notices neither of these by itself.
    if moved or any(linked_content(stage, params.sources) for stage in BY_NAME.values()):
        write_fingerprints(params.sources, stages)


def _open(version: int, stages: set[str]) -> Params:
    params = load_params(layout.PARAMS)
    for path in (
        layout.OVERRIDES,
        *(Path(params.sources, name) for name in (layout.TASK_NAMES, *layout.SOURCE_FOLDERS)),
    ):
        if not path.exists():
            raise ScriptgraphError(
                f"{path} is missing. Restore it with git or `dvc pull`, or check `sources` in {layout.PARAMS}."
            )
    _link_code(version, stages, params)
    ignore_outputs(Path())
    ignore_dangling_links()
    if BY_NAME.keys() - stages or version < FORMATS["workspace"]:
        log.warning("%s", OUTDATED)
    return params


def open_workspace(moved_to: Sequence[Path] = ()) -> Params:
    """The params of the workspace in the current folder, once they and the files they name prove sound."""
    from scriptgraph.workspace.recordings import mend_links

    params = _open(*read_dag())
    mend_links(moved_to)
    return params


def run_stage(name: str) -> None:
    if name not in (*BY_NAME, *PLUMBING):
        raise ScriptgraphError(f"There is no stage {name!r}. `dvc stage list` names them.")
    end_with(running_parents())
    version, present = read_dag()
    with locks.locked("stage"):
        params = _open(version, present)
        if name == "fingerprint":
            write_fingerprints(params.sources, present)
        elif name in BY_NAME:
            for stage in format1.stands_for(name) if version == 1 else with_missing_makers(name, present):
                import_module(f"scriptgraph.workspace.stages.{stage}").run(params)
        if version == 1:
            format1.write_stand_ins(params)  # for the next stage, whose inputs have just changed
