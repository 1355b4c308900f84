"""From the relations of pairs to a plan, which nests them.

The steps are split from the top down. Each split gives one relation to all the pairs across it, and the one is taken
that loses least beside giving each of them its own likeliest relation.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import softmax

from scriptgraph.procedure.pairs import AFTER, BEFORE, FREE, RIVAL
from scriptgraph.procedure.tree import PartKind, Plan, group

_FORBIDDEN = 1e6  # a loss that no evidence outweighs
_SLACK = 0.01  # a loss that every split has, so that of equal ones the most even is taken


def likeliest_order(relations: np.ndarray, must: np.ndarray) -> np.ndarray:
    """All the steps, by how many more are expected before each than after it, as far as `must` [K, K] allows."""
    chances = softmax(relations[:RIVAL], axis=0)
    lateness = (chances[AFTER] - chances[BEFORE]).sum(axis=1).round(6)
    no_earlier_than_its_forerunners = np.where(must, lateness[:, None], lateness).max(axis=0)
    return np.lexsort((must.sum(axis=0), no_earlier_than_its_forerunners))


def _splits(loss: np.ndarray) -> Iterator[tuple[float, PartKind, np.ndarray]]:
    """For steps in their likeliest order, the best split of each kind: its loss for each pair, and each step's part."""
    from scipy.cluster.hierarchy import fcluster, linkage  # slow to import, and reading a graph needs none of it

    size = loss.shape[1]
    cuts = np.arange(1, size)
    ahead = np.triu(loss[BEFORE], 1)
    across = (ahead.sum(axis=1) - ahead.sum(axis=0)).cumsum()[:-1]
    at_cuts = (across + _SLACK) / (cuts * cuts[::-1])
    yield at_cuts.min(), "sequence", np.arange(size) > at_cuts.argmin()
    kinds: dict[PartKind, int] = {"any_order": FREE, "one_of": RIVAL}
    for kind, relation in kinds.items():
        # Steps stay together where it would lose much to part them.
        joins = linkage(_FORBIDDEN - loss[relation][np.triu_indices(size, 1)], "average")
        parts = fcluster(joins, joins[-1, 2] - 1e-6, "distance")
        apart = parts[:, None] < parts
        yield (loss[relation][apart].sum() + _SLACK) / apart.sum(), kind, parts


def best_plan(relations: np.ndarray, must: np.ndarray) -> Plan:
    """`relations` [4, K, K] are log probabilities. Wherever `must` [K, K] holds, the plan has a sequence."""
    loss = relations.max(axis=0) - relations
    loss[FREE:, must | must.T] = _FORBIDDEN

    def plan_of(steps: np.ndarray) -> Plan:
        if len(steps) == 1:
            return int(steps[0])
        steps = steps[likeliest_order(relations[:, steps[:, None], steps], must[np.ix_(steps, steps)])]
        _, kind, parts = min(_splits(loss[:, steps[:, None], steps]), key=lambda split: split[0])
        return group(kind, (plan_of(steps[parts == part]) for part in dict.fromkeys(parts)))

    return plan_of(np.arange(len(must)))
