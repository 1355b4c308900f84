"""The two regressions that fit the aligner's heads. Both are penalised, and solved by L-BFGS."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from scriptgraph.networks.heads import Features, Head

Loss = Callable[[np.ndarray], tuple[float, np.ndarray]]  # weights in, the value and its gradient out


def _minimum(loss: Loss, size: int, penalty: float, positive: Sequence[bool] = ()) -> np.ndarray:
    def penalised(weights: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = loss(weights)
        return value + penalty * weights @ weights / 2, gradient + penalty * weights

    bounds = [(0 if bounded else None, None) for bounded in positive] or None
    return minimize(penalised, np.zeros(size), jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 150}).x


def logistic(
    rows: np.ndarray | sparse.csr_array, true: np.ndarray, penalty: float, positive: Sequence[bool] = ()
) -> np.ndarray:
    """P(true) = sigmoid(row . weights)"""

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = rows @ weights
        return -log_expit(np.where(true, odds, -odds)).sum(), rows.T @ (expit(odds) - true)

    return _minimum(loss, rows.shape[1], penalty, positive)


def choice(rows: np.ndarray, true: np.ndarray, sizes: np.ndarray, penalty: float) -> np.ndarray:
    """Each group of `sizes` rows picks one by a softmax. This maximises the log chance that it picks a true one."""
    starts = sizes.cumsum() - sizes
    scale = rows.std(axis=0) + 0.01
    rows = rows / scale

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = rows @ weights.astype(np.float32)
        odds = np.exp((scores - np.repeat(np.maximum.reduceat(scores, starts), sizes)).clip(-60))
        every = np.add.reduceat(odds, starts)
        right = np.add.reduceat(odds * true, starts)
        error = odds * (np.repeat(1 / every, sizes) - true * np.repeat(1 / right, sizes))
        return float(np.log(every / right).sum(dtype=float)), (error @ rows).astype(float)

    return _minimum(loss, rows.shape[1], penalty) / scale


class Examples:
    """Rows of features for one head, a group for each step of each video."""

    def __init__(self) -> None:
        self._names: list[str] = []
        self._rows: list[np.ndarray] = []
        self._true: list[np.ndarray] = []

    def add(self, features: Features, true: np.ndarray, used: np.ndarray) -> None:
        """`true` and `used` are [N, K], or [K]."""
        self._names = list(features)
        true = np.atleast_2d(true)
        used = np.atleast_2d(used)
        rows = np.stack([np.broadcast_to(values, true.shape) for values in features.values()], -1, dtype=np.float32)
        for step in np.flatnonzero(used.any(axis=0)):
            self._rows.append(rows[used[:, step], step])
            self._true.append(true[used[:, step], step])

    def _named(self, weights: np.ndarray) -> Head:
        return {name: round(float(weight), 3) for name, weight in zip(self._names, weights)}

    def fit_choice(self) -> Head:
        sizes = np.array(list(map(len, self._true)))
        return self._named(choice(np.concatenate(self._rows), np.concatenate(self._true), sizes, 30.0))

    def fit_logistic(self, either_sign: Sequence[str] = (), penalty: float = 0.5) -> Head:
        """Given `either_sign`, all other weights are kept from going below zero."""
        positive = [name not in either_sign for name in self._names] if either_sign else []
        return self._named(
            logistic(np.concatenate(self._rows, dtype=float), np.concatenate(self._true), penalty, positive)
        )
