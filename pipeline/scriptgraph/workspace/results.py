"""What the `ground` stage hands to the later ones, and reading it back."""

from dataclasses import dataclass
from typing import Any

from scriptgraph.graph.induced import Induction
from scriptgraph.induction import Material
from scriptgraph.inputs.files import read_json
from scriptgraph.storage.cache import adapter_for
from scriptgraph.workspace import layout
from scriptgraph.workspace.tables import read_table

_NOT_REPORTED: dict[str, Any] = {"videos": {"__all__": {"candidates"}}, "heard_and_labelled": True, "knowledge": True}


@dataclass(frozen=True, slots=True)
class TaskResult:
    """Both are JSON, which is parsed only where it is needed."""

    task: str
    material_json: str
    induction_json: str

    @classmethod
    def of(cls, material: Material, induction: Induction) -> "TaskResult":
        given = adapter_for(Material).dump_json(material, by_alias=True, exclude_defaults=True)
        made = adapter_for(Induction).dump_json(induction, by_alias=True, exclude=_NOT_REPORTED)
        return cls(material.library.task, given.decode(), made.decode())

    def material(self) -> Material:
        return adapter_for(Material).validate_json(self.material_json)

    def induction(self) -> Induction:
        return adapter_for(Induction).validate_json(self.induction_json)


def read_results() -> dict[str, TaskResult]:
    return {result.task: result for result in read_table(layout.INDUCTIONS, TaskResult)}


def unpublished_paths() -> tuple[list[str], float]:
    """The videos that were added, edited or removed since the graphs were made, and their share of all.

    The share is 1 if some task's steps have changed, since ids in overrides.yaml are read as those of the last run.
    """
    latest = read_json(layout.CONTENTS)
    published = read_json(layout.PUBLISHED) if layout.PUBLISHED.exists() else {"videos": {}}
    now = latest["videos"]
    then = published["videos"]
    changes = [
        f"{'removed' if video not in now else 'edited' if video in then else 'added'}: {video}"
        for video in sorted(now | then)
        if now.get(video) != then.get(video)
    ]
    return changes, len(changes) / max(len(now | then), 1) if latest["steps"] == published.get("steps") else 1
