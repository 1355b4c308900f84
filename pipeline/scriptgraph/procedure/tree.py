"""The plan as a value, and what it says of each pair of steps."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

PartKind = Literal["sequence", "any_order", "one_of"]


@dataclass(frozen=True)
class Group:
    """Two or more parts, none of them of this group's kind."""

    kind: PartKind
    parts: "tuple[int | Group, ...]"


Plan = int | Group


def group(kind: PartKind, parts: Iterable[Plan]) -> Plan:
    opened = (part.parts if isinstance(part, Group) and part.kind == kind else [part] for part in parts)
    flat = [inner for some in opened for inner in some]
    return flat[0] if len(flat) == 1 else Group(kind, tuple(flat))


def leaves(plan: Plan) -> list[int]:
    return [step for part in plan.parts for step in leaves(part)] if isinstance(plan, Group) else [plan]


def groups(plan: Plan) -> Iterator[Group]:
    if isinstance(plan, Group):
        yield plan
        for part in plan.parts:
            yield from groups(part)


def only(plan: Plan, wanted: Callable[[int], bool]) -> Plan | None:
    """The plan of the wanted steps alone."""
    if not isinstance(plan, Group):
        return plan if wanted(plan) else None
    parts = [kept for part in plan.parts if (kept := only(part, wanted)) is not None]
    return group(plan.kind, parts) if parts else None


def pairs(plan: Plan, kind: PartKind, size: int) -> np.ndarray:
    """[K, K]: true for steps in different parts of a group of this kind. In a sequence, the row is the earlier."""
    found = np.zeros((size, size), dtype=bool)
    for one in groups(plan):
        if one.kind == kind:
            part = np.repeat(range(len(one.parts)), [len(leaves(part)) for part in one.parts])
            found[np.ix_(leaves(one), leaves(one))] |= part[:, None] < part
    return found if kind == "sequence" else found | found.T
