"""What people did next at the moments most like this one. It keeps whole routes, which a log-linear model blurs."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from more_itertools import chunked, map_reduce

from scriptgraph.paths import done_matrix
from scriptgraph.prediction.protocol import Scorer
from scriptgraph.records import Route

# What each difference costs in log weight, chosen by cross-validation on training paths.
_ONLY_WE_DID, _ONLY_THEY_DID, _OTHER_LAST, _OTHER_BEFORE_LAST = 1.0, 1.3, 3.0, 0.5
_VOTERS = 100
_LARGE, _FEWER_VOTERS = 100_000, 20  # past so many moments times steps, only those after the same step vote
_FLOOR = 0.02  # the share of a step that nobody votes for
_MOST_MOMENTS = 20_000  # beyond this, the rarest paths do not vote
_PREFIXES_AT_ONCE = 256


def tabulate(size: int, paths: Sequence[Route], weights: Sequence[float]) -> tuple[np.ndarray, np.ndarray]:
    """Each distinct path's weight [Q], and its steps' places [Q, size + 1]: the end's is last, and absent is -1."""
    totals: dict[Route, float] = defaultdict(float)
    for path, weight in zip(paths, weights):
        totals[path] += weight
    commonest = sorted(totals, key=lambda path: -totals[path])
    kept = commonest[: np.searchsorted(np.cumsum([len(path) + 1 for path in commonest]), _MOST_MOMENTS)]
    places = np.full((len(kept), size + 1), -1, dtype=np.int16)
    for row, path in enumerate(kept):
        places[row, [*path, size]] = range(len(path) + 1)
    return np.array([totals[path] for path in kept]), places


def neighbours(weights: np.ndarray, places: np.ndarray) -> Scorer:
    """The scores are not normalised."""
    size = places.shape[1] - 1
    path, cut = np.nonzero(np.arange(size + 1) <= places[:, -1:])  # the M moments
    ahead = places[path] - cut[:, None].astype(np.int16)  # [M, size + 1]
    did = (places[path] >= 0) & (ahead < 0)
    last, before_last = (np.where(cut >= back, (did & (ahead == -back)).argmax(axis=1), -1) for back in (1, 2))
    ahead[ahead < 0] = size + 1
    their_steps = did.astype(np.float32)

    every, log_weights = np.arange(len(cut)), np.log(weights[path])

    def score(prefixes: Sequence[Route], among: np.ndarray, most: int) -> np.ndarray:
        done = done_matrix(prefixes, size)
        shared = done.astype(np.float32) @ their_steps[among].T  # [prefixes, moments]
        ends = np.array([(-1, -1, *prefix[-2:])[-2:] for prefix in prefixes])
        likeness = log_weights[among] - (
            _ONLY_WE_DID * (done.sum(axis=1, keepdims=True) - shared)
            + _ONLY_THEY_DID * (cut[among] - shared)
            + _OTHER_LAST * (ends[:, 1:] != last[among])
            + _OTHER_BEFORE_LAST * (ends[:, :1] != before_last[among])
        )
        voters = np.argpartition(-likeness, min(most, len(among)) - 1, axis=1)[:, :most]
        say = np.exp(np.take_along_axis(likeness, voters, axis=1) - likeness.max(axis=1, keepdims=True))
        # Each votes for the first of its own later steps that we have not done.
        chosen = np.where(done[:, None], np.int16(size + 1), ahead[among[voters]]).argmin(axis=2)
        votes = np.zeros(done.shape)
        np.add.at(votes, (np.arange(len(done))[:, None], chosen), say / say.sum(axis=1, keepdims=True))
        return np.where(done, -np.inf, np.log(votes + _FLOOR))

    def scorer(prefixes: Sequence[Route]) -> np.ndarray:
        is_large = len(cut) * size > _LARGE
        groups = map_reduce(range(len(prefixes)), lambda row: prefixes[row][-1] if prefixes[row] and is_large else -1)
        scores = np.empty((len(prefixes), size + 1))
        for step, rows in groups.items():
            among = np.flatnonzero(last == step) if is_large and step in last else every
            for some in chunked(rows, _PREFIXES_AT_ONCE):
                scores[some] = score([prefixes[row] for row in some], among, _FEWER_VOTERS if is_large else _VOTERS)
        return scores

    return scorer
