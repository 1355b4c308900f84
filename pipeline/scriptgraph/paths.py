"""Counting what paths do. A matrix for K steps is [K + 1, K + 1]: its last row is START and its last column is END."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise, repeat
from sys import maxsize

import numpy as np

from scriptgraph.records import Grounding, Library, Pair, PathSet, Route


def done_matrix(prefixes: Collection[Iterable[int]], size: int) -> np.ndarray:
    """[prefixes, size + 1], true for the steps in each prefix."""
    done = np.zeros((len(prefixes), size + 1), dtype=bool)
    for row, prefix in zip(done, prefixes):
        row.put(list(prefix), True)
    return done


def next_counts(
    paths: Sequence[Route], size: int, max_cells: int = maxsize, weights: Sequence[float] = ()
) -> tuple[list[Route], np.ndarray]:
    """The paths' distinct prefixes, and how often each step, or stopping, came after each: [prefixes, size + 1].

    Args:
        paths: Of one task.
        size: The number of its steps.
        max_cells: Past this, only evenly spaced paths count, so few that the matrix has about so many entries.
        weights: What each path counts as, if not 1.
    """
    stride = max(len(paths) * size**2 // max_cells, 1)
    counts: dict[Route, np.ndarray] = {}
    for path, weight in zip(paths[::stride], weights[::stride] or repeat(1)):
        for cut, step in enumerate((*path, size)):
            counts.setdefault(path[:cut], np.zeros(size + 1))[step] += weight
    return list(counts), np.array(list(counts.values()))


def moves(path: Route, size: int) -> Iterator[Pair]:
    return pairwise((size, *path, size))


def move_counts(paths: Iterable[Route], size: int) -> np.ndarray:
    counts = np.zeros((size + 1, size + 1))
    for path in paths:
        for move in moves(path, size):
            counts[move] += 1
    return counts


def move_shares(paths: Iterable[Route], size: int) -> np.ndarray:
    """The share of the paths that make each move."""
    counts = move_counts(paths, size)
    return counts / max(counts[size].sum(), 1)


def path_set(library: Library, videos: Iterable[Grounding]) -> PathSet:
    paths = tuple(filter(None, (video.path for video in videos)))
    return PathSet(library.task, library.texts, paths, (library.order,), library.conflicts)


def listed_order(lists: Iterable[Route], size: int) -> np.ndarray:
    """[K, K]: 1 where more of the lists have the row's step first, -1 where more have it last, and else 0."""
    votes = np.zeros((size, size))
    for order in lists:
        rank = np.arange(len(order))
        votes[np.ix_(order, order)] += np.sign(rank - rank[:, None])
    return np.sign(votes)
