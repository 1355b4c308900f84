"""Each task's material, from the tables of the stages before `ground`."""

from collections.abc import Iterable
from dataclasses import replace

from scriptgraph.corrections.override_ids import OverrideIds
from scriptgraph.corrections.overrides import Overrides
from scriptgraph.induction import Material
from scriptgraph.records import Grounding, Retrieved
from scriptgraph.workspace import layout
from scriptgraph.workspace.tables import TaskLibrary, by_task, read_table


def read_materials(retrieved: Iterable[Retrieved] = ()) -> dict[str, Material]:
    """By task, without the user's corrections."""
    narrated = by_task(retrieved)
    labelled = by_task(read_table(layout.LABELLED_GROUNDING, Grounding))
    entries = {entry.library.task: entry for entry in read_table(layout.LIBRARIES, TaskLibrary)}
    return {
        task: Material(entry.library, narrated.get(task, ()), labelled.get(task, ()), entry.problem)
        for task, entry in entries.items()
    }


def with_overrides(material: Material, overrides: Overrides, ids: OverrideIds) -> Material:
    task = material.library.task
    override = overrides.of(task)
    return replace(material, override=override, meanings=ids.meanings(task, override))
