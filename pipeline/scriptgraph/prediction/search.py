"""Searches over whole steps. They work with any scorer, and can only yield library steps, none twice."""

from collections import Counter
from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from more_itertools import chunked, constrained_batches
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist
from scipy.special import softmax

from scriptgraph.paths import done_matrix
from scriptgraph.prediction.scorers import Bounding, Scorer, normalised
from scriptgraph.records import PathSet, Route

_QUERIES_AT_ONCE = 128
# Paths that grow together have at most so many steps in all, so that a scorer can remember their beginnings.
STEPS_AT_ONCE = 24_000
_MISS_COST = 0.5  # what a completion that is not exactly right costs, on top of its edit distance


class Prediction(NamedTuple):
    next: Route  # every unused step, best first
    probabilities: tuple[float, ...]  # of those steps; with `finished` they sum to 1
    finished: float
    completion: Route  # the rest of the path, given that it does go on

    def record(self) -> dict[str, object]:
        return {"next": self.next, "finished": round(self.finished, 6), "completion": self.completion}


def without_conflicts(scorer: Scorer, task: PathSet) -> Scorer:
    """Rule out the steps that conflict with one already done."""
    if not task.conflicts:
        return scorer
    size = len(task.steps)
    pairs = done_matrix(task.conflicts, size)
    clash = pairs.T @ pairs
    return lambda prefixes: normalised(scorer(prefixes), done_matrix(prefixes, size) @ clash)


def _paths_at_once(scorer: Scorer) -> int:
    return max(STEPS_AT_ONCE // scorer([()]).shape[1], 1)


Beam = list[tuple[float, Route]]  # paths with their log probabilities


def _grown(beam: Beam, following: Mapping[Route, np.ndarray], width: int, ended: Beam) -> Beam:
    """The best paths of one more step. A path only loses probability, so one below `width` that have ended is out."""
    floor = ended[-1][0] if len(ended) == width else -np.inf
    onward = np.array([score + following[path][:-1] for score, path in beam], ndmin=2)  # [beam, steps]
    best = (divmod(place, onward.shape[1]) for place in np.argsort(-onward, None, "stable")[:width].tolist())
    return [(onward[row, step], (*beam[row][1], step)) for row, step in best if onward[row, step] > floor]


def beam_search(scorer: Scorer, prefixes: Sequence[Route], width: int) -> list[Beam]:
    """For each prefix, the `width` likeliest whole paths that go at least one step further, with log probabilities.

    With a `Bounding` scorer, a step is scored in full only once its bound is among the best. The result is the same.
    """
    beams: list[Beam] = [[(0.0, prefix)] for prefix in prefixes]
    ended: list[Beam] = [[] for _ in prefixes]
    while open_paths := sorted({path for beam in beams for _, path in beam}):
        exact: dict[Route, set[int]] = {path: set() for path in open_paths}
        following = dict(zip(exact, scorer.at_most(exact) if isinstance(scorer, Bounding) else scorer(open_paths)))
        for prefix, beam, own in zip(prefixes, beams, ended):
            stops = [(score + following[path][-1], path) for score, path in beam if path != prefix]
            own[:] = sorted(own + stops, reverse=True)[:width]
        while True:
            grown = [_grown(beam, following, width, own) for beam, own in zip(beams, ended)]
            unsure = [path for beam in grown for _, path in beam if path[-1] not in exact[path[:-1]]]
            if not (unsure and isinstance(scorer, Bounding)):
                break
            for path in unsure:
                exact[path[:-1]].add(path[-1])
            following = dict(zip(exact, scorer.at_most(exact)))
        beams = grown
    return ended


def sample_paths(scorer: Scorer, count: int, allowed: np.ndarray | None = None) -> Counter[Route]:
    """Draw paths by stratified sampling, which gives shares with little noise from few draws.

    `count` is their number. `allowed[a, b]` limits the moves; its last row is the start and its last column the end.
    Draws that run out of allowed moves are lost.
    """
    random = np.random.default_rng(0)
    most = _paths_at_once(scorer)
    waiting: list[Sequence[tuple[Route, int]]] = [[((), count)]]  # groups of beginnings, each with its number of draws
    drawn = Counter[Route]()
    while waiting:
        beginnings = waiting.pop()
        onward = []
        for (path, draws), scores in zip(beginnings, scorer([path for path, _ in beginnings])):
            chances = np.exp(scores) * (1 if allowed is None else allowed[path[-1] if path else -1])
            if not path:
                chances[-1] = 0
            if not chances.any():
                continue
            bounds = chances.cumsum()
            points = (np.arange(draws) + random.random()) / draws * bounds[-1]
            for step, share in Counter(np.searchsorted(bounds, points, side="right").tolist()).items():
                if step == len(chances) - 1:
                    drawn[path] = share
                else:
                    onward.append(((*path, step), share))
        if len(onward) > most:
            # Cut by their draws, the groups stay whole and large as the paths part.
            waiting += constrained_batches(onward, most, get_len=itemgetter(1), strict=False)
        elif onward:
            waiting.append(onward)
    return drawn


def _least_risk(candidates: Beam, cut: int) -> Route:
    """The completion with the least expected cost, if one of the candidates is what happens."""
    if not candidates:
        return ()
    rests = [path[cut:] for _, path in candidates]
    distances = cdist(rests, rests, scorer=Levenshtein.normalized_distance)
    chances = softmax([score for score, _ in candidates])
    return rests[np.argmin((distances + _MISS_COST * (distances > 0)) @ chances)]


def predict(scorer: Scorer, prefixes: Sequence[Route], width: int) -> list[Prediction]:
    """An answer for each prefix, whose completion is chosen among the `width` likeliest."""
    answers = {}
    distinct = sorted(set(prefixes))  # neighbours share their beginnings, and so their work
    at_once = min(max(_paths_at_once(scorer) // width, 1), _QUERIES_AT_ONCE)
    for batch in chunked(distinct, at_once):
        for prefix, scores, ends in zip(batch, normalised(scorer(batch)), beam_search(scorer, batch, width)):
            ranked = tuple(int(step) for step in np.argsort(-scores[:-1], kind="stable") if step not in prefix)
            chances = np.exp(scores).tolist()
            completion = _least_risk(ends, len(prefix))
            answers[prefix] = Prediction(ranked, tuple(chances[step] for step in ranked), chances[-1], completion)
    return [answers[prefix] for prefix in prefixes]
