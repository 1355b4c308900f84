"""What comes next by a task's own list, for tasks with few paths. How far people stray is learned from all tasks."""

from collections.abc import Sequence

import numpy as np

from scriptgraph.paths import done_matrix, next_counts, some_paths
from scriptgraph.prediction.scorers import Scorer, normalised
from scriptgraph.records import PathSet, Route, first_occurrences

# Before any path is seen: mostly the next step of the list, sometimes the one after, seldom one that was passed.
_FOLLOWING = np.array([1.0, -1.0, -1.5, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0])
_HALF_WAY = 6  # paths that weigh as much as the list; chosen on training paths
_LEAST_WEIGHT = 0.1  # under this the list hardly counts, and is left out
_CELLS = 20_000  # of a task's prefixes times steps; past this, a sample of its paths is used


def _features(prefixes: Sequence[Route], listed: Route, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Which steps are done [prefixes, K + 1], and [prefixes, K + 1, 9]. The end stands last in the list."""
    ring = first_occurrences((*listed, *range(size), size))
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
        np.log(np.maximum(ahead, 1)),
        ahead < 1,
        np.log1p(np.maximum(-ahead, 0)),
        onward == 1,
        onward < 1,
        pending == 1,
        is_end,
        is_end * np.log(np.maximum(pending, 1)) / np.log(size + 1),
    ]
    return done, np.stack(columns, axis=-1)


def fit_list_weights(tasks: Sequence[PathSet]) -> tuple[float, ...]:
    """The weights of the features, by maximum likelihood with a unit Gaussian prior about `_FOLLOWING`."""
    from scipy.optimize import minimize

    listed = [task for task in tasks if task.paths and task.linear]
    cases = []
    for task in listed[:: max(len(listed) // 50, 1)]:
        counts = next_counts(some_paths(task.paths, len(task.steps), _CELLS), len(task.steps))
        targets = np.array([row / row.sum() for row in counts.values()])
        cases.append((*_features(list(counts), task.linear[0], len(task.steps)), targets))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        value = (weights - _FOLLOWING) @ (weights - _FOLLOWING) / 2
        gradient = weights - _FOLLOWING
        for done, features, targets in cases:
            scores = normalised(np.where(done, -1e9, features @ weights))
            value -= (targets * scores).sum()
            gradient = gradient + np.einsum("nk,nkf->f", np.exp(scores) - targets, features)
        return value, gradient

    return tuple(minimize(loss, _FOLLOWING, jac=True, method="L-BFGS-B").x.round(3).tolist())


def _trust(paths: Sequence[Route], listed: Route, size: int, list_weights: np.ndarray) -> float:
    """The chance that the task's paths stray from its list as people do, against their ignoring it, from even odds."""
    counts = next_counts(some_paths(paths, size, _CELLS), size)
    if not counts:
        return 1.0
    done, features = _features(list(counts), listed, size)
    # Any list knows that a path does not end at once, so only the choice among the steps is evidence.
    steps = np.array(list(counts.values()))[:, :-1]
    going_on = steps.any(axis=1)
    by_the_list = normalised(np.where(done, -1e9, features @ list_weights)[going_on, :-1])
    by_chance = -np.log((~done[going_on, :-1]).sum(axis=1, keepdims=True))
    log_odds = (steps[going_on] * (by_the_list - by_chance)).sum()
    return float(np.exp(-np.logaddexp(0, -log_odds)))


def with_list(
    scorer: Scorer, library: PathSet, paths: Sequence[Route], count: float, list_weights: Sequence[float]
) -> Scorer:
    """log P = (1 - w) log scorer + w log P(list), where w = trust * 6 / (6 + count). `paths` are the distinct ones."""
    weight = _HALF_WAY / (_HALF_WAY + count)
    if not (library.linear and list_weights and weight >= _LEAST_WEIGHT):
        return scorer
    size = len(library.steps)
    weights = np.array(list_weights)
    weight *= _trust(paths, library.linear[0], size, weights)

    def leaning(prefixes: Sequence[Route]) -> np.ndarray:
        done, features = _features(prefixes, library.linear[0], size)
        own = np.where(done, 0, scorer(prefixes))
        return normalised(np.where(done, -np.inf, (1 - weight) * own + weight * features @ weights))

    return leaning
