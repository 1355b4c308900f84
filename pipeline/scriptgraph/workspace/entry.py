"""Opening the workspace in the current folder, and running one of its stages."""

import re
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from scriptgraph.errors import ScriptgraphError
from scriptgraph.params import Params, load_params, read_yaml
from scriptgraph.progress import log
from scriptgraph.storage.disk import write_text
from scriptgraph.storage.locks import locked
from scriptgraph.storage.versions import FORMATS, check_version
from scriptgraph.workspace import layout, runs

STAGES = ("version", "ingest", "collect", "library", "ground", "train", "decode", "report")  # each a module of stages/

_DVCIGNORE = Path(".dvcignore")
_HEADING = "# Links in the inbox that lead nowhere. scriptgraph writes the lines below.\n"


def dag_format(dag: Any) -> int:
    formats = (entry["format"] for entry in dag.get("vars") or () if isinstance(entry, dict) and "format" in entry)
    version: int = next(formats, 1)
    check_version(version, layout.DAG, "workspace")
    return version


def checked_params() -> Params:
    """The workspace's params, once they and the files that they name prove sound."""
    layout.require_workspace()
    if dag_format(read_yaml(layout.DAG)) < FORMATS["workspace"]:
        raise ScriptgraphError("This workspace is from an earlier release. Run `scriptgraph upgrade` in it.")
    params = load_params(layout.PARAMS)
    sources = (Path(params.sources, name) for name in (layout.TASK_NAMES, *layout.SOURCE_FOLDERS))
    for path in (layout.OVERRIDES, *sources):
        if not path.exists():
            raise ScriptgraphError(
                f"{path} is missing. Restore it with git or `dvc pull`, or check `sources` in {layout.PARAMS}."
            )
    return params


def hide_from_dvc() -> None:
    """DVC stops at a link that leads nowhere, and at a name that is not UTF-8. The stages still see both."""
    patterns = []
    for path in sorted(layout.INBOX.rglob("*")):
        name = str(path).encode(errors="replace").decode()
        if name != str(path):
            log.warning("The name of %s is not UTF-8, so DVC does not version it", name)
        if name != str(path) or not path.exists():
            escaped = re.sub(r"[\\\[\]* ]", r"\\\g<0>", name).replace("\n", "?")
            patterns.append(f"/{escaped}\n")
    own = _DVCIGNORE.read_text(encoding="utf-8").partition(_HEADING)[0] if _DVCIGNORE.exists() else ""
    write_text(_DVCIGNORE, "".join([own.rstrip(), "\n", _HEADING, *patterns]) if patterns else own)


def open_workspace(moved_to: Sequence[Path] = ()) -> Params:
    """The workspace's params, after mending what a killed run or a moved recording has left.

    Args:
        moved_to: Folders in which to look for recordings that have moved.
    """
    from scriptgraph.workspace.recordings import mend_links

    params = checked_params()
    runs.mend_dvc_files()
    mend_links(moved_to)
    hide_from_dvc()
    return params


def run_stage(name: str) -> None:
    params = checked_params()
    if name not in STAGES:
        raise ScriptgraphError(f"There is no stage {name!r}. `dvc stage list` names them.")
    runs.end_with_parents()
    with locked("stage"):
        import_module(f"scriptgraph.workspace.stages.{name}").run(params)
