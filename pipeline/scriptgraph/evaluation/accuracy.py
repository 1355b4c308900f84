"""Scores against what people did: next steps and completions (section 4.2 of the paper), and narration by labels."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from random import Random
from statistics import fmean
from typing import Any

import numpy as np
from more_itertools import unique_everseen
from rapidfuzz.distance import Levenshtein

from scriptgraph.records import Grounding, Route, first_occurrences

Scores = dict[str, float]
_MIN_CASES = 20
_MAX_CASES = 2_000
_MAX_WORK = 1_200_000  # cases times the square of the steps


def cases(paths: Iterable[Route]) -> dict[Route, set[Route]]:
    """Each distinct beginning of a path, with all the ways that paths went on from it."""
    rests = defaultdict(set)
    for path in paths:
        for cut in range(1, len(path)):
            rests[path[:cut]].add(path[cut:])
    return dict(rests)


def sampled(prefixes: Iterable[Route], size: int) -> list[Route]:
    """The prefixes to answer. A completion's cost grows with the square of the steps, so long tasks get a sample."""
    every = sorted(prefixes)
    most = min(max(_MAX_WORK // size**2, _MIN_CASES), _MAX_CASES)
    return sorted(Random(0).sample(every, min(most, len(every))))


def by_the_list(prefix: Route, order: Route, size: int) -> tuple[list[int], list[int]]:
    """A control: the ranking and the completion of somebody who only reads on in the list."""
    order = first_occurrences((*order, *range(size)))
    onward = [step for step in order[order.index(prefix[-1]) :] if step not in prefix]
    return list(first_occurrences(step for step in (*onward, *order) if step not in prefix)), onward


def score_case(ranked: Sequence[int], completion: Sequence[int], rests: set[Route]) -> Scores:
    """Of the `ranked` next steps and the `completion` for one prefix, against the `rests` that people did."""
    right = {rest[0] for rest in rests}
    top = ranked[:3]
    hits = len(right.intersection(top))
    return {
        "next_acc1": float(top[0] in right),
        "next_precision3": hits / len(top),
        "next_recall3": hits / len(right),
        "next_f1_3": 2 * hits / (len(top) + len(right)),
        "completion_acc1": float(tuple(completion) in rests),
        "edit_distance": min(Levenshtein.distance(completion, rest) for rest in rests),
        "normalized_edit_distance": min(Levenshtein.normalized_distance(completion, rest) for rest in rests),
    }


def mean_scores(rows: Sequence[Scores], weights: Sequence[int] | None = None) -> Scores:
    return {name: round(fmean([row[name] for row in rows], weights), 4) for name in rows[0]} if rows else {}


_TOLERANCE_SECONDS = 5  # between a word and its deed


def _scores(claims: list[tuple[float, bool]], wanted: int) -> Scores:
    """Each claim is a score, and whether the mention is right. `wanted` counts the labelled steps."""
    scores, hits = np.array(claims, dtype=float).reshape(-1, 2).T
    gaps = np.bincount(np.minimum(scores * 10, 9).astype(int), weights=scores - hits)
    right = hits.sum()
    figures = {
        "step_f1": 2 * right / (len(claims) + wanted),
        "precision": right / max(len(claims), 1),
        "recall": right / wanted,
        "calibration_error": np.abs(gaps).sum() / max(len(claims), 1),
    }
    return {name: round(float(value), 4) for name, value in figures.items()}


def narration_scores(videos: Iterable[tuple[Grounding, Grounding]]) -> dict[str, Any]:
    """Of each (narrated, labelled) pair. A step's first mention is right if its middle lies in a span of that step.

    The figures are those of heard mentions. Inferred ones have their own.
    """
    claims = defaultdict(list)  # by whether they are heard
    lengths = []  # of the labelled paths
    for narrated, labelled in videos:
        lengths.append(len(labelled.path))
        for found in unique_everseen(narrated.mentions, lambda mention: mention.step):
            middle = (found.start + found.end) / 2
            spans = (span for span in labelled.mentions if span.step == found.step)
            right = any(span.start - _TOLERANCE_SECONDS <= middle <= span.end + _TOLERANCE_SECONDS for span in spans)
            claims[found.heard].append((found.score, right))
    if not lengths:
        return {"videos": 0}
    wanted = sum(lengths)
    return {"videos": len(lengths), **_scores(claims[True], wanted), "inferred": _scores(claims[False], wanted)}
