"""Putting the user's own order into a finished plan, so that each edit moves its step and no other."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from scriptgraph.procedure.precedence import closure
from scriptgraph.procedure.tree import Group, Plan, group, leaves, only, pairs
from scriptgraph.records import Pair


def _mirrored(plan: Plan) -> Plan:
    return Group(plan.kind, tuple(map(_mirrored, plan.parts[::-1]))) if isinstance(plan, Group) else plan


def _inserted(plan: Plan, step: int, later: np.ndarray, rivals: np.ndarray) -> Plan:
    """With the step just before the `later` ones [K]. It enters no choice but that of its own `rivals` [K]."""
    if isinstance(plan, Group) and (plan.kind != "one_of" or rivals[leaves(plan)].any()):
        holding = [part for part in plan.parts if later[leaves(part)].any()]
        if plan.kind == "sequence" or len(holding) == 1:
            parts = (_inserted(part, step, later, rivals) if part == holding[0] else part for part in plan.parts)
            return group(plan.kind, parts)
    return group("sequence", (step, plan))


def _pulled_up(plan: Plan, fixed: np.ndarray) -> Plan:
    """Each step that comes too late for the order in `fixed` [K, K] moves up, the last of them first."""
    size = len(fixed)
    while late := np.flatnonzero((fixed & ~pairs(plan, "sequence", size)).any(axis=1)).tolist():
        step = min(late, key=lambda step: fixed[step].sum())
        others = cast(Plan, only(plan, step.__ne__))
        plan = _inserted(others, step, fixed[step], pairs(plan, "one_of", size)[step])
    return plan


def reordered(plan: Plan, order: Sequence[Pair], size: int) -> Plan:
    """For each (earlier, later) of `order`, the first moves up, unless it undoes less to move the second down."""
    for count, pair in enumerate(order, 1):
        earlier = pairs(plan, "sequence", size)
        if not earlier[pair]:
            fixed = closure(order[:count], size)
            moved = _pulled_up(plan, fixed), _mirrored(_pulled_up(_mirrored(plan), fixed.T))
            plan = max(moved, key=lambda one: pairs(one, "sequence", size)[earlier].sum())
    return plan
