"""`scriptgraph upgrade`: bring dvc.yaml and params.yaml up to this release, keeping all that the user has added."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from scriptgraph.errors import ScriptgraphError
from scriptgraph.params import OWN_KEYS, TEMPLATE, defaults, load_params, read_yaml, write_yaml
from scriptgraph.workspace import layout, locks
from scriptgraph.workspace.dag.declarations import STAGES
from scriptgraph.workspace.dag.rendering import render
from scriptgraph.workspace.dag.running import open_workspace, read_dag

_OLD_DEFAULTS = {("narration", "heard"): (2, 0.72)}  # each with the last format of workspace that had it


def _add_missing(given: Any, current: Any, prefix: str = "") -> Iterator[str]:
    for name, value in current.items():
        if name not in given:
            given.fa.set_block_style()  # a line in braces has no room for comments
            given[name] = value
            if name in current.ca.items:
                given.ca.items[name] = current.ca.items[name]
            yield f"added {prefix}{name}"
        elif isinstance(value, dict) and name not in OWN_KEYS:
            yield from _add_missing(given[name], value, f"{prefix}{name}.")


def _renew_defaults(given: Any, version: int) -> Iterator[str]:
    """A default that suited an earlier release's model gives way. A value that the user chose stays."""
    for (section, name), (last_version, old) in _OLD_DEFAULTS.items():
        if version <= last_version and (given.get(section) or {}).get(name) == old:
            given[section][name] = defaults()[section][name]
            yield f"set {section}.{name} from its old default, {old}, to {given[section][name]}"


def _name(item: Any) -> str:
    """An entry of a stage's list is a name, or a name with flags."""
    return str(next(iter(item)) if isinstance(item, dict) else item)


def _is_ours(key: str, name: str) -> bool:
    """Whether scriptgraph put this entry in one of its stages, in this release or an earlier one."""
    if key == "params":
        return name.partition(".")[0] in defaults()
    made = any(Path(name).is_relative_to(out) for stage in STAGES for out in stage.outputs)
    is_code = name.startswith(("${code}", str(layout.PRIVATE)))
    return made or is_code or name in (str(layout.OVERRIDES), "${sources}/tasks.txt")


def _update_stage(stage: Any, current: Any) -> bool:
    """In place, so that comments stay. The command is the user's to change."""
    changed = False
    for key in ("deps", "params", "outs", "metrics"):
        wanted = {_name(item): item for item in current.get(key, ())}
        items = stage.get(key) or []
        outdated = [at for at, item in enumerate(items) if _name(item) not in wanted and _is_ours(key, _name(item))]
        # An output of ours that has no flags gains those that it has now.
        outdated += [
            at for at, item in enumerate(items) if isinstance(item, str) and isinstance(wanted.get(item), dict)
        ]
        staying = {_name(item) for at, item in enumerate(items) if at not in outdated}
        added = [item for name, item in wanted.items() if name not in staying]
        if outdated or added:
            changed = True
            stage[key] = items
            for at in sorted(outdated, reverse=True):
                _remove_keeping_comment(items, at)
            for at, item in enumerate(added):
                items.insert(at, item)
    if changed:
        stage["desc"] = current["desc"]
    return changed


def _remove_keeping_comment(items: Any, at: int) -> None:
    comment = items.ca.items.get(at)
    del items[at]
    if comment and comment[0] and comment[0].value.strip():
        items.ca.comment = items.ca.comment or [None, None]
        items.ca.comment[1] = [*(items.ca.comment[1] or ()), comment[0]]


def _update_dag(dag: Any, current: Any) -> Iterator[str]:
    stages = dag.setdefault("stages", {})
    for place, (name, entry) in enumerate(current["stages"].items()):
        if name not in stages:
            stages.insert(min(place, len(stages)), name, entry)
            yield f"added the stage {name}"
        elif f"stage {name}" not in str(stages[name].get("cmd")):
            raise ScriptgraphError(
                f"{layout.DAG}: your stage {name!r} has the name of one of scriptgraph's. Rename it."
            )
        elif _update_stage(stages[name], entry):
            yield f"updated the stage {name}"
    variables = dag.setdefault("vars", [])
    for entry in current["vars"]:
        ((name, value),) = entry.items()
        own = next((own for own in variables if isinstance(own, dict) and name in own), None)
        if own is None:
            variables.append(own := {})
        if own.get(name) != value:
            own[name] = value
            yield f"set {name} to {value}"


def upgrade() -> list[str]:
    """What was changed. Each file is replaced whole, and the old dvc.yaml runs with the new params.yaml."""
    version, _ = read_dag()
    with locks.locked("stage"):
        load_params(layout.PARAMS)
        params, dag = (read_yaml(path, "rt") or YAML().map() for path in (layout.PARAMS, layout.DAG))
        template = read_yaml(TEMPLATE / "params.yaml", "rt")
        changes = [
            (layout.PARAMS, params, [*_renew_defaults(params, version), *_add_missing(params, template)]),
            (layout.DAG, dag, list(_update_dag(dag, YAML().load(render())))),
        ]
        layout.MEDIA.mkdir(parents=True, exist_ok=True)
        (layout.MEDIA / ".keep").touch()
        for path, document, lines in changes:
            if lines:
                write_yaml(path, document)
        open_workspace()
    return [f"{path}: {line}" for path, _, lines in changes for line in lines]
