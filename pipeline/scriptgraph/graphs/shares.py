"""Counts over observed paths, and how sure a share is."""

from collections.abc import Sequence

import numpy as np

from scriptgraph.core.records import Route
from scriptgraph.graphs.schema import Kind, Relation

_Z = 1.96


def wilson(count: float, total: float) -> tuple[float, float]:
    if not total:
        return 0.0, 1.0
    centre, reach = count + _Z**2 / 2, _Z * (count * (total - count) / total + _Z**2 / 4) ** 0.5
    return round(float(max(centre - reach, 0) / (total + _Z**2)), 3), round(
        float((centre + reach) / (total + _Z**2)), 3
    )


def often(count: float, total: float, share: float) -> bool:
    """Whether it happens in surely more than this share of cases. One case alone is never enough."""
    return count >= 2 and wilson(count, total)[0] > share


def claim(kind: Kind, steps: Sequence[int], count: float, total: float) -> Relation:
    return Relation(kind=kind, steps=tuple(steps), videos=int(count), of=int(total), interval=wilson(count, total))


def before_counts(paths: Sequence[Route], size: int) -> np.ndarray:
    """[K, K]: the paths in which the row's step comes before the column's."""
    counts = np.zeros((size, size), dtype=int)
    for path in paths:
        counts[np.ix_(path, path)] += np.triu(np.ones((len(path), len(path)), dtype=int), 1)
    return counts
