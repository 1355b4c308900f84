"""Next step prediction and partial sequence completion (section 4.2 of the paper)."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from random import Random
from statistics import fmean

from rapidfuzz.distance import Levenshtein

from scriptgraph.records import Route, first_occurrences

Scores = dict[str, float]
_FEWEST_CASES, _MOST_CASES, _MOST_WORK = 20, 2_000, 1_200_000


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
    most = min(max(_MOST_WORK // size**2, _FEWEST_CASES), _MOST_CASES)
    return every if len(every) <= most else sorted(Random(0).sample(every, most))


def by_the_list(prefix: Route, order: Route, size: int) -> tuple[list[int], list[int]]:
    """A control: the ranking and the completion of somebody who only reads on in the list."""
    order = first_occurrences((*order, *range(size)))
    onward = [step for step in order[order.index(prefix[-1]) :] if step not in prefix]
    return list(first_occurrences(step for step in (*onward, *order) if step not in prefix)), onward


def score_case(ranked: Sequence[int], completion: Sequence[int], rests: set[Route]) -> Scores:
    right, top = {rest[0] for rest in rests}, ranked[:3]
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
