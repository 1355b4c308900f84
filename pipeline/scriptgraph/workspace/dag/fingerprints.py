"""A small file for each stage, which changes when its code or its defaults do. dvc.yaml depends on these."""

from typing import Any

from scriptgraph.files.digests import digest, digest_code
from scriptgraph.files.disk import write_if_changed
from scriptgraph.params import defaults, read_yaml
from scriptgraph.workspace import layout
from scriptgraph.workspace.dag.declarations import STAGES, Stage
from scriptgraph.workspace.dag.links import linked_content


def flat(values: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """By dotted key."""
    found: dict[str, Any] = {}
    for name, value in values.items():
        found |= flat(value, f"{prefix}{name}.") if isinstance(value, dict) else {f"{prefix}{name}": value}
    return found


def read_by(stage: Stage, values: dict[str, Any]) -> dict[str, Any]:
    """Those of the flat `values` that the stage declares."""
    sections = tuple(f"{name}." for name in stage.params)
    return {key: value for key, value in values.items() if f"{key}.".startswith(sections)}


def write_fingerprints(sources: str) -> None:
    """DVC watches the values that params.yaml has, so only the defaults for those that it lacks count here."""
    given = flat(read_yaml(layout.PARAMS))
    lacking = {key: value for key, value in flat(defaults()).items() if key not in given}
    for stage in STAGES:
        fingerprint = digest(
            digest_code(f"scriptgraph.workspace.stages.{stage.name}"),
            read_by(stage, lacking),
            linked_content(stage, sources),
        )
        write_if_changed(layout.FINGERPRINTS / stage.name, fingerprint + "\n")
