"""Which class one second of video shows: linear discriminant analysis, judged on videos that it did not learn from.

Class 0 is the background, and the others are steps.
"""

from collections.abc import Sequence
from itertools import cycle
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

_FOLDS = 5
_SHRINKAGE = 0.3  # of the covariance, towards its diagonal
_BETWEEN_SHARE = 0.25  # of the variance between classes, counted as noise: in a new video, one step resembles another
_EVENING_ROUNDS = 2
_DOUBT = 3  # the classes are evened out fully where the best one lacks 1 / this of certainty
_NEVER = -100  # the logit of a class that no second taught


class Appearance(NamedTuple):
    centre: np.ndarray  # [D]
    weights: np.ndarray  # [D, C]
    bias: np.ndarray  # [C]
    log_shares: np.ndarray  # [C], of the taught seconds
    step_seconds: np.ndarray  # how long a step usually lasts

    def logits(self, features: np.ndarray) -> np.ndarray:
        """[seconds, C] for one video's [seconds, D], as if all classes were equally common."""
        return _without_setting(features - self.centre, self.step_seconds) @ self.weights + self.bias

    def evened_out(self, logits: np.ndarray) -> np.ndarray:
        """One video's logits, shifted towards each class's usual share of the time.

        With a new person or place, one step tends to swallow those that are like it. Where the pictures are sure, or
        the video is short, little is shifted: it may truly lack some steps.
        """
        doubt = min(_DOUBT * (1 - softmax(logits, axis=1).max(axis=1).mean()), 1)
        shift = np.zeros_like(self.bias)
        for _ in range(_EVENING_ROUNDS):
            shift += self.log_shares - np.log(softmax(logits + shift + self.log_shares, axis=1).mean(axis=0) + 1e-3)
        return logits + doubt * _wholeness(logits, self.step_seconds) * shift


def _wholeness(rows: np.ndarray, step_seconds: np.ndarray) -> float:
    """From 0, for a clip of one step, towards 1 for a video of many."""
    return float(max(len(rows) - step_seconds, 0) / (len(rows) + step_seconds))


def _without_setting(rows: np.ndarray, step_seconds: np.ndarray) -> np.ndarray:
    """The mean of a video of many steps is its place, person and light. That of a short clip is the step itself."""
    return rows - _wholeness(rows, step_seconds) * rows.mean(axis=0)


def _discriminant(products: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Weights [D, C] and bias [C], from the sums of products of rows that hold D features and a one-hot class."""
    counts = products.diagonal()[width:] + 1
    means = products[width:, :width] / counts[:, None]
    scatter = products[:width, :width] - (1 - _BETWEEN_SHARE) * (means.T * counts) @ means
    scatter += np.diag(_SHRINKAGE * scatter.diagonal() + 1e-6 * scatter.diagonal().mean() + 1e-12)
    weights = solve(scatter / counts.sum(), means.T, assume_a="pos")
    return weights, -(means @ weights).diagonal() / 2


def fit_appearance(
    features: Sequence[np.ndarray],
    classes: Sequence[np.ndarray],
    are_complete: Sequence[bool],
    step_seconds: np.ndarray,
) -> tuple[Appearance, list[np.ndarray]]:
    """The model, calibrated on left-out videos; and each video's logits while it was left out.

    Args:
        features: [seconds, D] for each of two or more videos.
        classes: [seconds] for each.
        are_complete: For each, whether all its steps are marked. If not, its background may hide the others.
        step_seconds: How long a step usually lasts.
    """
    labels = np.concatenate(classes)
    counts = np.bincount(labels)
    log_shares = np.log((counts + 1) / len(labels))
    untaught = _NEVER * (counts == 0)
    centre = np.mean([rows.mean(axis=0, dtype=np.float32) for rows in features], axis=0)
    one_hot = np.eye(len(counts), dtype=np.float32)

    folds = min(_FOLDS, len(features))
    products = np.zeros((folds, *[len(centre) + len(counts)] * 2), np.float32)
    for video, rows in enumerate(features):
        rows = np.c_[_without_setting(rows - centre, step_seconds), one_hot[classes[video]]]
        products[video % folds] += rows.T @ rows
    total = products.sum(axis=0)
    without = [_discriminant(total - own, len(centre)) for own in products]

    left_out = []  # for each video, [seconds, C, 2]: the two terms of its logits
    possible = []  # for each video, [seconds, C]: 1 for the classes that a second may show
    for rows, own, is_complete, (weights, bias) in zip(features, classes, are_complete, cycle(without)):
        left_out.append(np.dstack(np.broadcast_arrays(_without_setting(rows - centre, step_seconds) @ weights, bias)))
        meanings = one_hot.copy()
        if not is_complete:
            meanings[0, np.setdiff1d(labels, own)] = 1
        possible.append(meanings[own])
    terms = np.concatenate(left_out)
    targets = np.concatenate(possible)

    def log_loss(fitted: np.ndarray) -> float:
        chances = softmax(terms @ fitted[:2] + untaught + log_shares + fitted[2] * one_hot[0], axis=1)
        return -np.log((chances * targets).sum(axis=1) + 1e-9).mean()

    # Classes lie further apart in the videos that taught them than in new ones, so both terms are scaled.
    *scales, log_background = minimize(log_loss, np.zeros(3), method="SLSQP", bounds=[(0, 2), (0, 2), (-3, 0)]).x
    log_shares = log_softmax(log_shares + log_background * one_hot[0])
    weights, bias = _discriminant(total, len(centre))
    model = Appearance(centre, weights * float(scales[0]), bias * scales[1] + untaught, log_shares, step_seconds)
    return model, [own @ scales + untaught for own in left_out]
