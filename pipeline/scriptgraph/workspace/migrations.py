"""Workspaces of earlier releases: `scriptgraph upgrade`, and reading their tables."""

import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from scriptgraph.corrections.override_ids import OverrideIds
from scriptgraph.errors import ScriptgraphError
from scriptgraph.graph.schema import read_graphs
from scriptgraph.params import TEMPLATE, Params, as_params, defaults, load_params, read_params, read_yaml, write_yaml
from scriptgraph.records import Grounding
from scriptgraph.steps.names import names_of
from scriptgraph.storage.disk import write_json
from scriptgraph.storage.locks import locked
from scriptgraph.storage.versions import FORMATS
from scriptgraph.text.titles import task_key
from scriptgraph.workspace import layout
from scriptgraph.workspace.creation import ignore_outputs, keep_folder
from scriptgraph.workspace.entry import dag_format, open_workspace
from scriptgraph.workspace.evidence import Claim, claims
from scriptgraph.workspace.tables import read_table

_OLD_DEFAULTS = {  # each with the last format of workspace that had it
    ("narration", "heard"): (2, 0.72),
    ("discover", "max_steps"): (3, 15),
    ("llm", "window_words"): (3, 600),
}
_RETIRED_PARAMS = (
    ("discover", "min_videos"),
    ("library", "simplifier"),
    ("speech", "device"),
)


def stored_claims(root: Path) -> list[Claim]:
    """Before format 3, each video's row held its mentions. Before format 4, only the graphs held the steps' texts."""
    if (root / layout.EVIDENCE).exists():
        found = list(read_table(root / layout.EVIDENCE, Claim))
    else:
        found = [claim for video in read_table(root / layout.GROUNDINGS, Grounding) for claim in claims(video)]
    if all(claim.text for claim in found) or not (root / layout.GRAPHS).is_dir():
        return found
    graphs = read_graphs(root / layout.GRAPHS)
    texts = {(task, step.id): step.text for task, graph in graphs.items() for step in graph.steps}
    return [replace(claim, text=texts.get((claim.task, claim.step), "")) for claim in found]


def _renew_params(given: Any, version: int) -> Iterator[str]:
    """A default that suited an earlier release gives way. A value that the user chose stays."""
    for (section, name), (last_version, old) in _OLD_DEFAULTS.items():
        if version <= last_version and given.get(section, {}).get(name) == old:
            given[section][name] = defaults()[section][name]
            yield f"set {section}.{name} from its old default, {old}, to {given[section][name]}"
    if "device" in given.get("speech", {}):
        given.setdefault("device", given["speech"]["device"])
    for section, name in _RETIRED_PARAMS:
        if name in given.get(section, {}):
            del given[section][name]
            yield f"removed {section}.{name}"


def stored_params(root: Path, changes: dict[str, Any]) -> Params:
    """As `upgrade` would leave them."""
    given = read_params(root / layout.PARAMS)
    version = dag_format(read_yaml(root / layout.DAG))
    if version < FORMATS["workspace"]:
        list(_renew_params(given, version))
    return as_params(given, changes, root / layout.PARAMS)


def _add_params(given: Any, current: Any, prefix: str = "") -> Iterator[str]:
    for name, value in current.items():
        if name not in given:
            given.fa.set_block_style()  # a line in braces has no room for comments
            given[name] = value
            if name in current.ca.items:
                given.ca.items[name] = current.ca.items[name]
            yield f"added {prefix}{name}"
        elif isinstance(value, dict) and isinstance(given[name], dict) and name != "never_together":
            yield from _add_params(given[name], value, f"{prefix}{name}.")


def _listed(stage: Any, *keys: str) -> list[str]:
    """An entry of a stage's list is a name, or a name with flags."""
    return [str(next(iter(item)) if isinstance(item, dict) else item) for key in keys for item in stage.get(key) or ()]


def _update_dag(dag: Any, current: Any) -> Iterator[str]:
    """Of scriptgraph's own stages, the user's command and their further dependencies stay."""
    stages = dag["stages"]
    ours = {name: stage for name, stage in stages.items() if f"scriptgraph stage {name}" in str(stage.get("cmd"))}
    made = [out for stage in ours.values() for out in _listed(stage, "outs", "metrics")]
    known = ("${", str(layout.PRIVATE), str(layout.OVERRIDES), str(layout.INBOX), str(layout.MEDIA), *made)
    for name in ours:
        if name not in current["stages"]:
            del stages[name]
            yield f"removed the stage {name}"
    for place, (name, stage) in enumerate(current["stages"].items()):
        if name in stages and name not in ours:
            raise ScriptgraphError(
                f"{layout.DAG}: your stage {name!r} has the name of one of scriptgraph's. Rename it."
            )
        old = ours.get(name, {})
        stage["cmd"] = old.get("cmd", stage["cmd"])
        stage.get("deps", []).extend(dep for dep in _listed(old, "deps") if not dep.startswith(known))
        if any(_listed(old, key) != _listed(stage, key) for key in ("deps", "params", "outs")):
            stages.pop(name, None)
            stages.insert(place, name, stage)
            yield f"{'updated' if old else 'added'} the stage {name}"
    if dag_format(dag) < FORMATS["workspace"]:
        own = [entry for entry in dag.get("vars") or () if not {"format", "code"} & set(entry)]
        dag.pop("vars", None)
        dag.insert(0, "vars", [*current["vars"], *own])
        yield f"set format to {FORMATS['workspace']}"


def _remember_step_ids() -> None:
    """An id that is written into overrides.yaml before the next run is one of the graphs that are there now."""
    ids = OverrideIds.read(layout.OVERRIDE_IDS)
    for task, graph in read_graphs(layout.GRAPHS).items() if layout.GRAPHS.exists() else ():
        ids.steps.setdefault(task_key(task), names_of(graph.texts))
    write_json(layout.OVERRIDE_IDS, ids)


def upgrade() -> list[str]:
    """Bring dvc.yaml and params.yaml up to this release, and say what was changed. It may be repeated."""
    layout.require_workspace()
    with locked("stage"):
        dag = read_yaml(layout.DAG, "rt")
        current = read_yaml(TEMPLATE / layout.PARAMS, "rt")
        params = read_yaml(layout.PARAMS, "rt") or current
        of_params = [*_renew_params(params, dag_format(dag)), *_add_params(params, current)]
        of_dag = list(_update_dag(dag, read_yaml(TEMPLATE / layout.DAG, "rt")))
        if of_params:
            write_yaml(layout.PARAMS, params)
        load_params(layout.PARAMS)
        if of_dag:
            _remember_step_ids()
            ignore_outputs(Path())
            keep_folder(layout.MEDIA)
            layout.KEPT.mkdir(parents=True, exist_ok=True)
            of_dag.append(f"kept the old one as {shutil.copy(layout.DAG, layout.KEPT / 'dvc.yaml.old')}")
            write_yaml(layout.DAG, dag)
        open_workspace()
    return [*(f"{layout.PARAMS}: {line}" for line in of_params), *(f"{layout.DAG}: {line}" for line in of_dag)]
