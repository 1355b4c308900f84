"""The relations between steps that observed paths bear out (section 2 of the paper, and three more)."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from math import comb

import networkx as nx
import numpy as np

from scriptgraph.core.config import RelationParams
from scriptgraph.core.records import Grounding, PathSet
from scriptgraph.graphs.edges import move_counts
from scriptgraph.graphs.precedence import requirements
from scriptgraph.graphs.schema import Relation
from scriptgraph.graphs.shares import before_counts, claim, often
from scriptgraph.models.protocol import done_matrix

_RARELY_BOTH = 0.25  # of the videos that chance would give both steps
_CHANCE = 0.01
_AS_LONG = 0.75  # a closing repeat this long, beside the first time, is no recap


def _alternatives(done: np.ndarray, conflicts: set[frozenset[int]]) -> list[Relation]:
    total, uses, together = len(done), done.sum(axis=0).tolist(), done.T.astype(int) @ done
    found = []
    for a, b in combinations(np.flatnonzero(done.sum(axis=0) >= 2).tolist(), 2):
        both = int(together[a, b])
        if both <= _RARELY_BOTH * uses[a] * uses[b] / total:
            as_few = sum(comb(uses[a], shared) * comb(total - uses[a], uses[b] - shared) for shared in range(both + 1))
            if as_few / comb(total, uses[b]) < _CHANCE or frozenset((a, b)) in conflicts:  # Fisher's exact test
                found.append(claim("alternative", (a, b), uses[a] + uses[b] - 2 * both, uses[a] + uses[b] - both))
    return found


def _optional(done: np.ndarray, alternatives: Sequence[Relation], min_share: float) -> list[Relation]:
    """Judged by the paths that lack a step, not by edges that pass it by: those arise from swaps too."""
    found = []
    for step in np.flatnonzero(done.sum(axis=0) >= 2).tolist():
        instead = {step}.union(*(pair.steps for pair in alternatives if step in pair.steps))
        skipped = int((~done[:, sorted(instead)].any(axis=1)).sum())
        if often(skipped, len(done), min_share):
            found.append(claim("optional", (step,), skipped, len(done)))
    return found


def _neighbours(task: PathSet, min_share: float) -> list[Relation]:
    size = len(task.steps)
    before, direct = before_counts(task.paths, size), move_counts(task.paths, size)[:size, :size]
    both = before + before.T
    found, sequence = [], nx.DiGraph()
    for a, b in np.argwhere(direct).tolist():
        rarer = min(before[a, b], before[b, a])
        if often(rarer, both[a, b], min_share):
            if a < b and direct[b, a]:
                found.append(claim("interchangeable", (a, b), rarer, both[a, b]))
        elif before[a, b] > 2 * before[b, a] and often(direct[a, b], both[a, b], min_share):
            sequence.add_edge(a, b)
    for a, b in sorted(sequence.edges):
        passes_one_by = any(sequence.has_edge(between, b) for between in sequence[a])
        if not passes_one_by:
            found.append(claim("sequential", (a, b), direct[a, b], both[a, b]))
    return found


def done_twice(video: Grounding) -> set[int]:
    """The steps that a video comes back to. Brief repeats after the last new step are a recap."""
    first = {mention.step: place for place, mention in reversed(list(enumerate(video.mentions)))}
    twice = set()
    for place, mention in enumerate(video.mentions):
        original = video.mentions[first[mention.step]]
        if place > first[mention.step] and video.mentions[place - 1].step != mention.step:
            as_long = video.labelled and mention.end - mention.start >= _AS_LONG * (original.end - original.start)
            if place < max(first.values()) or as_long:
                twice.add(mention.step)
    return twice


def _repeatable(videos: Sequence[Grounding], min_share: float) -> list[Relation]:
    uses = Counter(step for video in videos for step in video.path)
    twice = Counter(step for video in videos for step in done_twice(video))
    return [
        claim("repeatable", (step,), count, uses[step])
        for step, count in sorted(twice.items())
        if often(count, uses[step], 2 * min_share)
    ]


def find_relations(task: PathSet, videos: Sequence[Grounding], params: RelationParams) -> list[Relation]:
    done = done_matrix(task.paths, len(task.steps))[:, :-1]
    alternatives = _alternatives(done, set(map(frozenset, task.conflicts)))
    neighbours = _neighbours(task, params.min_share)
    swapped = {frozenset(relation.steps) for relation in neighbours if relation.kind == "interchangeable"}
    unordered = swapped | {frozenset(relation.steps) for relation in alternatives}
    return [
        *neighbours,
        *_optional(done, alternatives, params.min_share),
        *requirements(task.paths, len(task.steps), params.min_share, unordered),
        *alternatives,
        *_repeatable(videos, params.min_share),
    ]
