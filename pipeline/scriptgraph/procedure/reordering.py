"""Putting the user's own order into a finished plan, so that each edit moves its step and no other."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from more_itertools import last

from scriptgraph.procedure.precedence import closure
from scriptgraph.procedure.tree import Group, Plan, group, groups, leaves, only, pairs
from scriptgraph.records import Corrections, Move, Pair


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


def _replaced(plan: Plan, old: Plan, new: Plan) -> Plan:
    if plan != old and isinstance(plan, Group):
        return group(plan.kind, (_replaced(part, old, new) for part in plan.parts))
    return new if plan == old else plan


def _moved(plan: Plan, move: Move, size: int) -> Plan:
    """A step stays in its option of a choice if it is put after steps of that option. It splits no other choice."""
    step = move.step
    if (partner := move.any_order_with) is not None:
        return _replaced(cast(Plan, only(plan, step.__ne__)), partner, group("any_order", (partner, step)))
    options = (option for part in groups(plan) if part.kind == "one_of" for option in part.parts)
    scope = last((option for option in options if move.after and {step, *move.after} <= set(leaves(option))), plan)
    earlier = (pairs(scope, "sequence", size) | np.eye(size, dtype=bool))[:, move.after].any(axis=1)
    for _ in range(2):  # their rivals, and then the rest of their own options
        earlier |= pairs(scope, "one_of", size)[earlier].any(axis=0)
    before = only(scope, lambda other: other != step and earlier[other])
    after = only(scope, lambda other: other != step and not earlier[other])
    return _replaced(plan, scope, group("sequence", (part for part in (before, step, after) if part is not None)))


def corrected(plan: Plan, corrections: Corrections, size: int) -> Plan:
    """The moves start from the plan that `order` gives, and `order` has the last word."""
    plan = reordered(plan, corrections.order, size)
    for move in corrections.moves:
        plan = _moved(plan, move, size)
    return reordered(plan, corrections.order, size)


def users_order(plan: Plan, corrections: Corrections, size: int) -> np.ndarray:
    """[K, K]: in the corrected plan, the row's step comes first on the user's word."""
    moved = np.isin(range(size), [move.step for move in corrections.moves if move.any_order_with is None])
    return closure(corrections.order, size) | (pairs(plan, "sequence", size) & (moved | moved[:, None]))
