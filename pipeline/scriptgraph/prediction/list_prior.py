"""What comes next by a task's own list, for tasks with few paths. How far people stray is learned from all tasks."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from scriptgraph.paths import done_matrix, next_counts
from scriptgraph.prediction.log_linear import Examples, fit_log_linear
from scriptgraph.prediction.scorers import Scorer, next_shares, normalised
from scriptgraph.records import PathSet, Route, first_occurrences

# A weight for each column of `_features`, before any path is seen:
# mostly the next step of the list, sometimes the one after, seldom one that was passed.
_FOLLOWING = np.array([1.0, -1.0, -1.5, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0])
_HALF_WAY = 6  # paths that weigh as much as the list; chosen on training paths
_MIN_WEIGHT = 0.1  # under this the list hardly counts, and is left out
_MAX_TASKS = 50  # from which the weights are learned, roughly
_MAX_CELLS = 20_000  # of a task's prefixes times steps; past this, a sample of its paths is used


def _features(prefixes: Sequence[Route], library: PathSet) -> tuple[np.ndarray, np.ndarray]:
    """Which steps are done [prefixes, K + 1], and [prefixes, K + 1, 9]. The end stands last in the list."""
    size = len(library.steps)
    ring = first_occurrences((*library.linear[0], *range(size + 1)))
    place = np.argsort(ring)
    done = done_matrix(prefixes, size)
    pending = np.cumsum(~done[:, ring], axis=1)[:, place]  # the steps left up to each, itself included
    last = np.array([[place[prefix[-1]] if prefix else -1] for prefix in prefixes])
    furthest = np.where(done, place, -1).max(axis=1, keepdims=True)

    def left_between(mark: np.ndarray) -> np.ndarray:
        return pending - (~done & (place <= mark)).sum(axis=1, keepdims=True)

    ahead = left_between(last)
    onward = left_between(furthest)
    is_end = np.broadcast_to(place == size, done.shape)
    columns = [
        ahead == 1,
        np.log(ahead.clip(1)),
        ahead < 1,
        np.log1p(np.maximum(-ahead, 0)),
        onward == 1,
        onward < 1,
        pending == 1,
        is_end,
        is_end * np.log(pending.clip(1)) / np.log(size + 1),
    ]
    return done, np.dstack(columns)


def fit_list_weights(tasks: Sequence[PathSet]) -> tuple[float, ...]:
    """The likeliest weights of the features, under a unit Gaussian prior about `_FOLLOWING`."""
    listed = [task for task in tasks if task.paths and task.linear]
    groups = []
    for task in listed[:: max(len(listed) // _MAX_TASKS, 1)]:
        prefixes, shares = next_shares(task, _MAX_CELLS)
        done, features = _features(prefixes, task)
        no_history = shares[:, :0]
        groups.append(Examples(features, no_history, shares, done))
    return tuple(fit_log_linear(groups, _FOLLOWING).round(3).tolist())


def _trust(paths: Sequence[Route], library: PathSet, list_weights: Sequence[float]) -> float:
    """The chance that the task's paths stray from its list as people do, against their ignoring it, from even odds."""
    if not paths:
        return 1.0
    prefixes, counts = next_counts(paths, len(library.steps), _MAX_CELLS)
    done, features = _features(prefixes, library)
    # Any list knows that a path does not end at once, so only the choice among the steps is evidence.
    going_on = counts[:, :-1].any(axis=1), slice(-1)
    done = done[going_on]
    by_the_list = np.where(done, 0, normalised(features[going_on] @ list_weights, done))
    by_chance = -np.log(np.sum(~done, axis=1, keepdims=True))
    return expit(np.sum(counts[going_on] * (by_the_list - by_chance)))


def with_list(
    scorer: Scorer, library: PathSet, paths: Sequence[Route], count: float, list_weights: Sequence[float]
) -> Scorer:
    """log P = (1 - w) log scorer + w log P(list), where w = trust * 6 / (6 + count).

    Args:
        scorer: By the task's paths alone.
        library: The task, with its list.
        paths: Its distinct paths.
        count: What all its paths weigh.
        list_weights: From `fit_list_weights`.
    """
    weight = _HALF_WAY / (_HALF_WAY + count)
    if not (library.linear and list_weights and weight >= _MIN_WEIGHT):
        return scorer
    weight *= _trust(paths, library, list_weights)

    def leaning(prefixes: Sequence[Route]) -> np.ndarray:
        done, features = _features(prefixes, library)
        own = np.where(done, 0, scorer(prefixes))
        return normalised((1 - weight) * own + weight * features @ list_weights, done)

    return leaning
