"""Fitting a log-linear choice among steps. Its logits are `features @ shared + history @ own`."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scriptgraph.prediction.scorers import normalised


class Examples(NamedTuple):
    """N moments at which one of K things was chosen."""

    features: np.ndarray  # [N, K, F], whose weights all choices share
    history: np.ndarray  # [N, H], for which each choice has its own weights
    targets: np.ndarray  # [N, K], how often each was chosen
    ruled_out: np.ndarray | bool = False  # [N, K]


def fit_log_linear(groups: Sequence[Examples], prior: np.ndarray, **options: int) -> np.ndarray:
    """The likeliest weights: the F shared ones, and then the [H, K] own ones row by row.

    Args:
        groups: Those without history may differ in K.
        prior: The mean of each weight's unit Gaussian prior.
        options: For L-BFGS.
    """
    from scipy.optimize import minimize

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        gradient = weights - prior
        loss = gradient @ gradient / 2
        for features, history, targets, ruled_out in groups:
            _, choices, width = features.shape
            logits = features @ weights[:width] + history @ weights[width:].reshape(-1, choices)
            scores = normalised(logits, ruled_out)
            errors = np.exp(scores) * targets.sum(axis=1, keepdims=True) - targets
            loss -= np.sum(targets * np.where(ruled_out, 0, scores))
            gradient += np.append(np.tensordot(errors, features), history.T @ errors)
        return loss, gradient

    return minimize(loss_and_gradient, prior, jac=True, method="L-BFGS-B", options=options).x
