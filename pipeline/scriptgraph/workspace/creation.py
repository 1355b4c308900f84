"""`scriptgraph init`."""

import os
import shutil
import subprocess
import sys
from itertools import chain
from pathlib import Path
from typing import Any

from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs.files import Skipped, files_in
from scriptgraph.inputs.media import MEDIA, NEVER_MEDIA, is_recording
from scriptgraph.inputs.tracks import INFO, parse_name
from scriptgraph.inputs.video_titles import TASK_IDS, is_listing
from scriptgraph.params import TEMPLATE, edit_params, load_params
from scriptgraph.storage.disk import link, remove, write_text
from scriptgraph.workspace import layout

Sources = dict[str, list[Path]]  # by their folder below `sources`, or as `videos`
_COPIED = (layout.PARAMS, layout.OVERRIDES, layout.DAG, "prefect.toml", ".dvcignore")
_OWN_SOURCES = "data/sources"
_SAMPLE = "data/sample"


def tool_environment() -> dict[str, str]:
    """An environment in which `dvc`, `prefect` and `scriptgraph` are this interpreter's own."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    return {**os.environ, "PATH": path}


def ignore_outputs(root: Path) -> None:
    """DVC adds such lines too, but takes them all back when a run fails, and git then commits the outputs."""
    file = root / ".gitignore"
    own = file.read_text(encoding="utf-8").splitlines() if file.exists() else []
    wanted = (TEMPLATE / file.name).read_text(encoding="utf-8").splitlines()
    # Recordings in the inbox stay out of git too, which would keep a second copy of each.
    wanted += [f"/{layout.INBOX}/**/*{case(suffix)}" for suffix in MEDIA for case in (str.lower, str.upper)]
    write_text(file, "\n".join([*own, *(line for line in wanted if line not in own), ""]))


def keep_folder(folder: Path) -> None:
    """Make it, with a file in it, since neither git nor DVC restores an empty one."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / ".keep").touch()


def _run(root: Path, *command: str) -> None:
    done = subprocess.run(command, cwd=root, env=tool_environment(), capture_output=True, text=True, check=False)
    if done.returncode:
        raise ScriptgraphError(f"`{' '.join(command[:3])}` failed in {root}: {(done.stderr or done.stdout).strip()}")


def _copy_in(source: Path, folder: Path, links: Path | None) -> None:
    """Recordings are never copied. Given a folder for `links`, each gets one there."""
    name = source.resolve().name.lstrip(".") if source.is_dir() else source.name
    if (folder / name).exists() or (links and (links / name).exists()):
        raise ScriptgraphError(f"{source}: another source has the same name. Rename one.")
    skipped = Skipped()
    files = files_in(source, skipped)
    if links and not source.is_dir():
        files += filter(Path.exists, [source.with_name(parse_name(source).stem + INFO)])
    for file in files:
        inside = Path(name, file.relative_to(source)) if source.is_dir() else Path(file.name)
        is_media = is_recording(file)
        if is_media and links:
            link(links / inside, file.resolve())
        elif is_media or file.suffix.lower() in NEVER_MEDIA:
            remedy = "" if links else "; --videos takes recordings"
            skipped.add(f"recording or picture that is not read{remedy}", file)
        else:
            (folder / inside).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, folder / inside)
    skipped.report()


def _add_sources(root: Path, tasks: Path | None, given: Sources) -> None:
    sources = root / _OWN_SOURCES
    for kind in layout.SOURCE_FOLDERS:
        keep_folder(sources / kind)
        for source in given.get(kind, ()):
            _copy_in(source, sources / kind, None)
            names = source.with_name(TASK_IDS)
            needs_names = kind == "titles" and source.is_file() and is_listing(source)
            if needs_names and names.exists() and names not in given[kind]:
                shutil.copyfile(names, sources / kind / TASK_IDS)
    for source in given.get("videos", ()):
        _copy_in(source, sources / "captions", root / layout.MEDIA)
    (sources / layout.TASK_NAMES).write_bytes(tasks.read_bytes() if tasks else b"\n")
    _run(root, "dvc", "add", "-q", _OWN_SOURCES)


def _fill(root: Path, tasks: Path | None, given: Sources, changes: dict[str, Any]) -> None:
    for name in _COPIED:
        shutil.copyfile(TEMPLATE / name, root / name)
    ignore_outputs(root)
    keep_folder(root / layout.INBOX)
    keep_folder(root / layout.MEDIA)
    _run(root, "git", "init", "-q")
    _run(root, "dvc", "init", "-q")
    (root / ".dvc/config").write_text("[core]\n    analytics = false\n    check_update = false\n")
    if tasks or given:
        _add_sources(root, tasks, given)
        changes["sources"] = _OWN_SOURCES
    else:
        changes["sources"] = _SAMPLE
        shutil.copytree(TEMPLATE / _SAMPLE, root / _SAMPLE, copy_function=shutil.copyfile)
    edit_params(root / layout.PARAMS, changes)
    _run(root, "git", "add", "-A")
    # `dvc metrics diff` needs a commit. This one is the program's, so it needs no identity from the user.
    author = ("-c", "user.name=scriptgraph", "-c", "user.email=scriptgraph@localhost", "-c", "commit.gpgsign=false")
    _run(root, "git", *author, "commit", "-q", "--no-verify", "-m", "Start a scriptgraph workspace")


def create_workspace(root: Path, tasks: Path | None, given: Sources, changes: dict[str, Any]) -> None:
    load_params(None, changes)
    for source in filter(None, chain([tasks], *given.values())):
        if not source.exists():
            raise ScriptgraphError(f"{source}: no such file or folder. Check the path.")
        if root.resolve().is_relative_to(source.resolve()):
            raise ScriptgraphError(f"{root} lies inside the source {source}. Put the workspace somewhere else.")
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        raise ScriptgraphError(f"{root} exists and is not empty. Name a new folder.")
    if not shutil.which("git"):
        raise ScriptgraphError("git was not found. Install it: a workspace is a git repository.")
    root.mkdir(parents=True, exist_ok=True)
    try:
        _fill(root, tasks, given, changes)
    except BaseException:
        for made in root.iterdir():  # it was empty, so all of this is ours
            remove(made)
        raise
