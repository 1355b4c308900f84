"""dvc.yaml and the .gitignore lines, from the declarations."""

from pathlib import Path
from textwrap import indent

from scriptgraph.inputs.media import MEDIA
from scriptgraph.storage.disk import write_text
from scriptgraph.storage.versions import FORMATS
from scriptgraph.workspace import layout
from scriptgraph.workspace.dag.declarations import STAGES, Stage

_HEAD = f"""\
# The only DAG: `dvc repro` and the Prefect flows both run it.
# `scriptgraph upgrade` keeps scriptgraph's stages current, and leaves what you add.
vars:
  - format: {FORMATS["workspace"]}
  - code: {layout.CODE}/scriptgraph  # a link to the installed package

stages:
"""
_PLOTS = f"""
plots:
  - loss:
      x: epoch
      y:
        {layout.LOSS}: [loss, validation_loss]
      title: Loss in pretraining, then fine-tuning
"""
_LINK = Stage("link_code", "Link to the installed package", deps=(), texts=(layout.CODE,))
_FINGERPRINT = Stage(
    "fingerprint",
    "Digest the code and the defaults that each stage uses, so that an upgrade reruns what it changed",
    deps=("${code}", layout.CODE / "defaults.yaml"),
    texts=(layout.FINGERPRINTS,),
)
PLUMBING = (_LINK.name, _FINGERPRINT.name)


def _entry(stage: Stage) -> str:
    in_git = ":\n      cache: false"
    left_in_place = "\n      persist: true"
    lists = {
        "deps": [*stage.deps, *([] if stage.name in PLUMBING else [layout.FINGERPRINTS / stage.name])],
        "params": stage.params,
        "outs": [
            *stage.outs,
            *(f"{path}:{left_in_place}" for path in stage.standing),
            *(f"{path}{in_git}" for path in stage.texts),
            *(f"{path}{in_git}{left_in_place}" for path in stage.kept),
        ],
        "metrics": [f"{path}{in_git}" for path in stage.metrics],
    }
    body = f"desc: {stage.desc}\ncmd: scriptgraph stage {stage.name}\n"
    for key, items in lists.items():
        if items:
            body += f"{key}:\n" + "".join(f"  - {item}\n" for item in items)
    return f"  {stage.name}:\n{indent(body, '    ')}"


def render() -> str:
    return _HEAD + "\n".join(map(_entry, (_LINK, _FINGERPRINT, *STAGES))) + _PLOTS


def ignore_outputs(root: Path) -> None:
    """DVC adds these lines too, but takes them all back when a run fails, and git then commits the outputs."""
    patterns = [(Path(out).parent, f"/{Path(out).name}") for stage in STAGES for out in (*stage.outs, *stage.standing)]
    # Recordings in the inbox stay out of git too, which would keep a second copy of each.
    suffixes = (case(suffix) for suffix in MEDIA for case in (str.lower, str.upper))
    patterns += [(layout.INBOX.parent, f"/{layout.INBOX.name}/**/*{suffix}") for suffix in suffixes]
    for folder, pattern in patterns:
        file = root / folder / ".gitignore"
        lines = file.read_text(encoding="utf-8").splitlines() if file.exists() else []
        if pattern not in lines:
            write_text(file, "\n".join([*lines, pattern, ""]))


if __name__ == "__main__":
    write_text(layout.DAG, render())
    ignore_outputs(Path())
