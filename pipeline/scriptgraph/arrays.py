"""Small operations on arrays whose rows are a video's passages."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from scipy import sparse

_MOST_NEIGHBOURS = 50  # on each side; captions may all bear one time
_SHRINKAGE = 3  # of the covariance, in units of its mean eigenvalue


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)


def standard(values: np.ndarray) -> np.ndarray:
    """Each column in standard deviations from its mean."""
    return (values - values.mean(axis=0)) / (values.std(axis=0) + 1e-3)


def with_neighbours(values: np.ndarray) -> np.ndarray:
    """Each row plus the rows before and after it."""
    total = values.copy()
    total[1:] += values[:-1]
    total[:-1] += values[1:]
    return total


def in_context(vectors: np.ndarray) -> np.ndarray:
    return unit(with_neighbours(vectors.astype(np.float32)))


def lead(values: np.ndarray) -> np.ndarray:
    """How far each entry lies above the best other entry of its row, or above zero."""
    ranked = np.sort(np.c_[values, np.zeros(len(values))], axis=1)
    return values - np.where(values < ranked[:, -1:], ranked[:, -1:], ranked[:, -2:-1])


def blur(time: np.ndarray, seconds: float, delay: float = 0.0) -> sparse.csr_array:
    """[N, N]: a Gaussian over each passage's neighbours, centred `delay` seconds before it."""
    own = np.arange(len(time))
    first = np.maximum(np.searchsorted(time, time - delay - 3 * seconds), own - _MOST_NEIGHBOURS)
    stop = np.minimum(np.searchsorted(time, time - delay + 3 * seconds), own + _MOST_NEIGHBOURS)
    counts = np.maximum(stop - first, 0)
    rows = np.repeat(own, counts)
    ends = np.r_[0, counts.cumsum()]
    columns = first[rows] + np.arange(len(rows)) - ends[rows]
    weights = np.exp(-0.5 * ((time[rows] - time[columns] - delay) / seconds) ** 2)
    return sparse.csr_array((weights, columns, ends), shape=(len(own), len(own)))


def bag(texts: Sequence[Iterable[str]], columns: dict[str, int]) -> sparse.csr_array:
    """[texts, columns]: 1 where a text holds a word."""
    found = [sorted({columns[word] for word in text if word in columns}) for text in texts]
    flat = np.array([column for text in found for column in text], dtype=int)
    return sparse.csr_array((np.ones(len(flat)), flat, np.cumsum([0, *map(len, found)])), (len(texts), len(columns)))


def whitening(videos: Sequence[Any], spoken: int) -> tuple[np.ndarray, np.ndarray]:
    """The mean [D] of so many passages' vectors, and W [D, D] = (their covariance + shrinkage I)^(-1/2)."""
    centre: Any = sum(vectors.sum(axis=0, dtype=float) for vectors in videos) / spoken
    moments = sum(np.matmul(vectors.T, vectors, dtype=float) for vectors in videos) / spoken
    variances, axes = np.linalg.eigh(moments - np.outer(centre, centre))
    shrinkage = _SHRINKAGE * np.abs(variances).mean() * (1 + len(centre) / spoken) + 1e-9
    whiten = (axes / np.sqrt(np.abs(variances) + shrinkage)) @ axes.T
    return centre.astype(np.float32), whiten.astype(np.float32)
