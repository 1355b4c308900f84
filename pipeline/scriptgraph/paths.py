"""Counting what paths do. A matrix for K steps is [K + 1, K + 1]: its last row is START and its last column is END."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import TypeVar

import numpy as np

from scriptgraph.records import Grounding, Library, Pair, PathSet, Route

T = TypeVar("T")


def done_matrix(prefixes: Sequence[Route], size: int) -> np.ndarray:
    """[prefixes, size + 1], true for the steps in each prefix."""
    done = np.zeros((len(prefixes), size + 1), dtype=bool)
    rows = np.repeat(np.arange(len(prefixes)), list(map(len, prefixes)))
    done[rows, np.fromiter(chain.from_iterable(prefixes), dtype=int)] = True
    return done


def next_counts(paths: Sequence[Route], size: int, weights: Sequence[float] | None = None) -> dict[Route, np.ndarray]:
    """For each prefix of the paths, how often each step, or stopping, came next."""
    counts: dict[Route, np.ndarray] = {}
    for path, weight in zip(paths, weights or [1.0] * len(paths)):
        for cut, step in enumerate((*path, size)):
            counts.setdefault(path[:cut], np.zeros(size + 1))[step] += weight
    return counts


def some_paths(paths: Sequence[T], size: int, cells: int) -> Sequence[T]:
    """Evenly spaced paths, so few that their prefixes times the steps come to about `cells`, or all if they do."""
    return paths[:: max(len(paths) * size * size // cells, 1)]


def moves(path: Route, size: int) -> Iterator[Pair]:
    return pairwise((size, *path, size))


def move_counts(paths: Iterable[Route], size: int) -> np.ndarray:
    counts = np.zeros((size + 1, size + 1))
    for path, times in Counter(paths).items():
        for move in moves(path, size):
            counts[move] += times
    return counts


def move_shares(paths: Iterable[Route], size: int) -> np.ndarray:
    counts = move_counts(paths, size)
    return counts / max(counts[size].sum(), 1)


def path_set(library: Library, videos: Iterable[Grounding]) -> PathSet:
    paths = tuple(path for video in videos if (path := video.path))
    return PathSet(library.task, library.texts, paths, (library.order,), library.conflicts)


def listed_order(lists: Iterable[Route], size: int) -> np.ndarray:
    """[K, K]: 1 where more of the lists have the row's step first, -1 where more have it last, and else 0."""
    votes = np.zeros((size, size))
    for order in lists:
        rank = np.arange(len(order))
        votes[np.ix_(order, order)] += np.sign(rank - rank[:, None])
    return np.sign(votes)
