"""The relations between steps that observed paths bear out (section 2 of the paper, and three more)."""

from collections import Counter
from collections.abc import Sequence

import networkx as nx
import numpy as np

from scriptgraph.core.config import RelationParams
from scriptgraph.core.records import Grounding, Pair, PathSet
from scriptgraph.core.shares import often, wilson
from scriptgraph.graphs.edges import move_counts
from scriptgraph.graphs.precedence import reduced_order
from scriptgraph.graphs.schema import Kind, Relation
from scriptgraph.models.protocol import done_matrix
from scriptgraph.plans.noise import before_counts, must_precede

_RARELY_BOTH = 0.25  # of the videos that chance would give both steps
_CHANCE = 0.01
_AS_LONG = 0.75  # a closing repeat this long, beside the first time, is no recap


def claim(kind: Kind, steps: Sequence[int], count: float, total: float) -> Relation:
    return Relation(kind=kind, steps=tuple(steps), videos=int(count), of=int(total), interval=wilson(count, total))


def _alternatives(done: np.ndarray) -> list[Relation]:
    total, uses, together = len(done), done.sum(axis=0), done.T.astype(int) @ done
    rarely = np.triu(together <= _RARELY_BOTH * np.outer(uses, uses) / total, 1) & np.outer(uses >= 2, uses >= 2)
    found = []
    for a, b in np.argwhere(rarely).tolist():
        from scipy.stats import fisher_exact  # slow to import, and most tasks have no such pair

        both, either = together[a, b], uses[a] + uses[b] - together[a, b]
        if (
            fisher_exact([[both, uses[a] - both], [uses[b] - both, total - either]], alternative="less").pvalue
            < _CHANCE
        ):
            found.append(claim("alternative", (a, b), either - both, either))
    return found


def _neighbours(task: PathSet, before: np.ndarray, min_share: float) -> list[Relation]:
    size = len(task.steps)
    direct = move_counts(task.paths, size)[:size, :size]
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
    mentions = [mention for mention in video.mentions if mention.heard]
    first = {mention.step: place for place, mention in reversed(list(enumerate(mentions)))}
    twice = set()
    for place, mention in enumerate(mentions):
        original = mentions[first[mention.step]]
        if place > first[mention.step] and mentions[place - 1].step != mention.step:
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


def find_relations(
    task: PathSet, videos: Sequence[Grounding], params: RelationParams, fixed: Sequence[Pair] = ()
) -> tuple[list[Relation], list[Pair]]:
    """The claims that the videos bear out, and `requires`, which has the user's `fixed` pairs too."""
    size = len(task.steps)
    before, ordered = before_counts(task.paths, size), nx.transitive_closure_dag(nx.DiGraph(fixed)).to_undirected()
    neighbours = [
        relation
        for relation in _neighbours(task, before, params.min_share)
        if not (
            ordered.has_edge(*relation.steps) and (relation.kind == "interchangeable" or relation.steps not in fixed)
        )
    ]
    # Grounding keeps conflicting steps apart by rule, so narration is no evidence that people do.
    by_rule = set(task.conflicts) if not all(video.labelled for video in videos) else set()
    alternatives = [
        found for found in _alternatives(done_matrix(task.paths, size)[:, :-1]) if found.steps not in by_rule
    ]
    holds = must_precede(task.paths, before)
    for a, b in (found.steps for found in (*neighbours, *alternatives) if found.kind != "sequential"):
        holds[a, b] = holds[b, a] = False
    requires = reduced_order(holds, before, fixed)
    counted = [claim("requires", (a, b), before[a, b], before[a, b] + before[b, a]) for a, b in requires if holds[a, b]]
    return [*neighbours, *counted, *alternatives, *_repeatable(videos, params.min_share)], requires
