"""`markov`: a log-linear model for each task, on the steps done and the usual order of pairs, mixed with a vote.

The voters are the moments of training paths most like this one. They keep whole routes, which the other part blurs.
"""

from collections.abc import Sequence
from itertools import starmap
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from more_itertools import chunked, map_reduce
from safetensors.numpy import load, save
from scipy.special import softmax

from scriptgraph.params import MarkovParams
from scriptgraph.paths import done_matrix, next_counts
from scriptgraph.prediction.list_prior import fit_list_weights, with_list
from scriptgraph.prediction.log_linear import Examples, fit_log_linear
from scriptgraph.prediction.scorers import Scorer, mixed, normalised
from scriptgraph.records import PathSet, Route
from scriptgraph.storage.cache import Cache
from scriptgraph.storage.versions import result_key

# What each difference from a voter costs it in log weight, chosen by cross-validation on training paths.
_ONLY_WE_DID = 1.0
_ONLY_THEY_DID = 1.3
_OTHER_LAST = 3.0
_OTHER_BEFORE_LAST = 0.5

_VOTERS = 100
_LARGE = 100_000  # past so many moments times steps, only those after the same step vote
_VOTERS_IF_LARGE = 20
_FLOOR = 0.02  # the share of a step that nobody votes for
_MAX_MOMENTS = 20_000  # beyond this, the rarest paths do not vote
_PREFIXES_AT_ONCE = 256
NO_CACHE = Cache()


def tabulate(size: int, paths: Sequence[Route], weights: Sequence[float]) -> tuple[np.ndarray, np.ndarray]:
    """Each distinct path's weight [Q], and its steps' places [Q, size + 1]: the end's is last, and absent is -1."""
    totals = map_reduce(zip(paths, weights), itemgetter(0), itemgetter(1), sum)
    commonest = sorted(totals, key=lambda path: -totals[path])
    kept = commonest[: np.searchsorted(np.cumsum([len(path) + 1 for path in commonest]), _MAX_MOMENTS)]
    places = np.full((len(kept), size + 1), -1, dtype=np.int16)
    for row, path in enumerate(kept):
        places[row, [*path, size]] = range(len(path) + 1)
    return np.array([totals[path] for path in kept]), places


def neighbours(weights: np.ndarray, places: np.ndarray) -> Scorer:
    """The vote of the paths that `tabulate` gives. The scores are not normalised."""
    size = places.shape[1] - 1
    path, cut = np.nonzero(np.arange(size + 1) <= places[:, -1:])  # the M moments
    ahead = places[path] - cut[:, None].astype(np.int16)  # [M, size + 1]
    did = (places[path] >= 0) & (ahead < 0)
    last, before_last = (np.where(cut >= back, (did & (ahead == -back)).argmax(axis=1), -1) for back in (1, 2))
    ahead[ahead < 0] = size + 1
    their_steps = did.astype(np.float32)

    log_weights = np.log(weights[path])
    is_large = len(cut) * size > _LARGE
    most = _VOTERS_IF_LARGE if is_large else _VOTERS

    def score(prefixes: Sequence[Route], among: np.ndarray) -> np.ndarray:
        done = done_matrix(prefixes, size)
        shared = done.astype(np.float32) @ their_steps[among].T  # [prefixes, moments]
        ends = np.array([(-1, -1, *prefix)[-2:] for prefix in prefixes])
        likeness = log_weights[among] - (
            _ONLY_WE_DID * (done.sum(axis=1, keepdims=True) - shared)
            + _ONLY_THEY_DID * (cut[among] - shared)
            + _OTHER_LAST * (ends[:, 1:] != last[among])
            + _OTHER_BEFORE_LAST * (ends[:, :1] != before_last[among])
        )
        voters = np.argpartition(-likeness, min(most, len(among)) - 1, axis=1)[:, :most]
        shares = softmax(np.take_along_axis(likeness, voters, axis=1), axis=1)
        # Each votes for the first of its own later steps that we have not done.
        chosen = np.where(done[:, None], np.int16(size + 1), ahead[among[voters]]).argmin(axis=2)
        votes = np.full(done.shape, _FLOOR)
        np.add.at(votes, (np.arange(len(done))[:, None], chosen), shares)
        return np.where(done, -np.inf, np.log(votes))

    def scorer(prefixes: Sequence[Route]) -> np.ndarray:
        groups = map_reduce(range(len(prefixes)), lambda row: prefixes[row][-1] if prefixes[row] and is_large else -1)
        scores = np.empty((len(prefixes), size + 1))
        for step, rows in groups.items():
            among = np.flatnonzero(last == step) if is_large and step in last else np.arange(len(cut))
            for some in chunked(rows, _PREFIXES_AT_ONCE):
                scores[some] = score([prefixes[row] for row in some], among)
        return scores

    return scorer


# Prior standard deviations, relative to `spread`, chosen by cross-validation on training paths.
_DONE_SPREAD = 0.6
_LAST_SPREAD = 1.0
_BEFORE_LAST_SPREAD = 0.35
_BIAS_SPREAD = 2.5
_ORDER_SPREAD = 0.125

_ORDER_FEATURES = 7
_VOTE_WEIGHT = 0.45  # in the mixture
_COMMONEST_PATHS = 60  # by which the task's list is judged
_MAX_CELLS = 2_500_000  # of prefixes times steps; past this, the weights are fitted on a sample of the paths
_VISITS_EXPONENT = 0.75  # n visits to one prefix count as n ** 0.75, so that rare prefixes are learned too


class TaskWeights(NamedTuple):
    """The fitted arrays of one task with K steps."""

    before: np.ndarray  # [K, K], the share of paths with both steps in which the row's came first
    frequency: np.ndarray  # [K]
    weights: np.ndarray  # [3K + 3, K + 1]
    order_weights: np.ndarray  # [7]
    path_weights: np.ndarray  # [Q], of the distinct paths
    places: np.ndarray  # [Q, K + 1]

    def commonest_paths(self) -> list[Route]:
        return [tuple(np.argsort(row)[(row < 0).sum() : -1].tolist()) for row in self.places[:_COMMONEST_PATHS]]

    def log_linear(self, prefixes: Sequence[Route]) -> np.ndarray:
        done, history, order = _features(prefixes, self.before, self.frequency)
        return normalised(history @ self.weights + order @ self.order_weights, done)


def _features(prefixes: Sequence[Route], before: np.ndarray, frequency: np.ndarray) -> tuple[np.ndarray, ...]:
    size = len(frequency)
    done = done_matrix(prefixes, size)
    last = done_matrix([prefix[-1:] or (size,) for prefix in prefixes], size)
    before_last = done_matrix([prefix[-2:-1] for prefix in prefixes], size)
    did = done[:, :size].astype(float)
    history = np.hstack([did, last, before_last, np.ones((len(prefixes), 1))])

    # These share one weight across steps, so they say something after a prefix that nobody took.
    odds = np.log(2 * before)
    support = did @ odds
    pending = np.exp(did @ np.minimum(odds, 0).T) * (1 - did)  # not done, and not yet overtaken
    columns = [
        support,
        support / did.sum(axis=1, keepdims=True).clip(1),
        last[:, :size] @ odds,
        (pending * frequency) @ odds.T,
        ((1 - did) * frequency) @ odds.T,
        (pending * frequency) @ before,
        np.log(pending + 0.02),
    ]
    order = np.pad(np.dstack(columns), ((0, 0), (0, 1), (0, 0)))  # [prefixes, K + 1, 7]
    return done, history, order


def _fit_weights(size: int, weighed: Sequence[tuple[Route, float]], spread: float) -> bytes:
    """`TaskWeights` as safetensors, for the cache."""
    paths, weights = zip(*weighed)
    first = np.zeros((size, size))
    for path, weight in weighed:
        first[np.ix_(path, path)] += weight * np.tri(len(path), k=-1).T
    before = (first + 0.5) / (first + first.T + 1)
    frequency = weights @ done_matrix(paths, size)[:, :size] / sum(weights)

    prefixes, targets = next_counts(paths, size, _MAX_CELLS, weights)
    targets *= targets.sum(axis=1, keepdims=True).clip(1) ** (_VISITS_EXPONENT - 1)
    done, history, order = _features(prefixes, before, frequency)
    spreads = _DONE_SPREAD, _LAST_SPREAD, _BEFORE_LAST_SPREAD, _BIAS_SPREAD
    scale = spread * np.repeat(spreads, [size, size + 1, size + 1, 1])
    order_scale = spread * _ORDER_SPREAD
    examples = Examples(order * order_scale, history * scale, targets, done)
    best = fit_log_linear([examples], np.zeros(_ORDER_FEATURES + len(scale) * (size + 1)), maxiter=80)
    own = best[_ORDER_FEATURES:].reshape(-1, size + 1) * scale[:, None]
    fitted = TaskWeights(before, frequency, own, best[:_ORDER_FEATURES] * order_scale, *tabulate(size, paths, weights))
    return save(fitted._asdict())


class Markov(NamedTuple):
    tasks: dict[tuple[str, tuple[str, ...]], TaskWeights]  # by task name and steps
    list_weights: tuple[float, ...]  # see list_prior.py

    def scorer(self, library: PathSet, network: Scorer | None = None, weight: float = 0) -> Scorer:
        """With a `network`, that is mixed in by its `weight` before the task's list is."""

        def uniform(prefixes: Sequence[Route]) -> np.ndarray:
            return normalised(0, done_matrix(prefixes, len(library.steps)))

        fitted = self.tasks.get((library.task, library.steps))
        if not fitted:
            return with_list(network or uniform, library, [], 0, self.list_weights)
        by_paths = mixed(neighbours(fitted.path_weights, fitted.places), fitted.log_linear, _VOTE_WEIGHT)
        if network:
            by_paths = mixed(network, by_paths, weight)
        return with_list(by_paths, library, fitted.commonest_paths(), fitted.path_weights.sum(), self.list_weights)


def fit_markov(
    labelled: Sequence[PathSet], narrated: Sequence[PathSet], params: MarkovParams, cache: Cache = NO_CACHE
) -> Markov:
    """Narrated paths weigh less in a task that has labelled ones. The `cache` keeps each task's fit."""
    observed = {(task.task, task.steps): [(path, 1.0) for path in task.paths] for task in labelled}
    for task in narrated:
        known = observed.setdefault((task.task, task.steps), [])
        weight = params.narrated_weight if known else 1.0
        known += [(path, weight) for path in task.paths]
    work = {(name, steps): (len(steps), rows, params.spread) for (name, steps), rows in observed.items() if rows}
    keys = [result_key("path model", given) for given in work.values()]
    stored = cache.map(keys, list(work.values()), lambda new: starmap(_fit_weights, new))
    # Narrated paths owe part of their order to the list, so they do not say how people stray from lists.
    list_weights = cache.remember(result_key("path model", labelled), tuple[float, ...], fit_list_weights, labelled)
    return Markov({task: TaskWeights(**load(data)) for task, data in zip(work, stored)}, list_weights)
