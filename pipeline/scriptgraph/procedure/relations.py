"""The relations between steps (section 2 of the paper, and three more), each with its counts.

The procedure says which relation a pair is in. It is claimed here only where enough videos show it.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from scriptgraph.paths import done_matrix, move_counts
from scriptgraph.procedure.model import Procedure
from scriptgraph.procedure.observations import often, wilson
from scriptgraph.procedure.pairs import FREE, RIVAL
from scriptgraph.procedure.precedence import direct_pairs
from scriptgraph.procedure.tree import pairs
from scriptgraph.records import Grounding, PathSet

# the second is more than a menu's wording gives alone
_SURELY_FREE = np.log(0.9)
_SURELY_RIVALS = np.log(0.97)
_AS_LONG = 0.75  # a closing repeat this long, beside the first time, is no recap


Kind = Literal["sequential", "optional", "interchangeable", "requires", "alternative", "repeatable"]


class Relation(BaseModel, frozen=True):
    """The evidence for one claim: `videos` out of the `of` that could have shown it."""

    kind: Kind
    steps: tuple[int, ...]
    videos: int
    of: int
    interval: tuple[float, float] = Field(description="The 95% Wilson interval of that share.")


def claim(kind: Kind, steps: Sequence[int], count: float, total: float) -> Relation:
    return Relation(kind=kind, steps=tuple(steps), videos=int(count), of=int(total), interval=wilson(count, total))


def _alternatives(task: PathSet, procedure: Procedure) -> list[Relation]:
    size = len(task.steps)
    done = done_matrix(task.paths, size)[:, :-1]
    uses = done.sum(axis=0)
    found = []
    rivals = pairs(procedure.plan, "one_of", size) & (procedure.relations[RIVAL] > _SURELY_RIVALS)
    for a, b in np.argwhere(np.triu(rivals) & np.outer(uses >= 2, uses >= 2)).tolist():
        if (a, b) not in task.conflicts:  # those are kept apart by rule, whatever people do
            found.append(claim("alternative", (a, b), (done[:, a] ^ done[:, b]).sum(), (done[:, a] | done[:, b]).sum()))
    return found


def varying(procedure: Procedure, min_share: float) -> np.ndarray:
    """[K, K]: the plan leaves a pair free because videos do it both ways, and not just because they say too little."""
    before = procedure.before
    free = pairs(procedure.plan, "any_order", len(before)) & (procedure.relations[FREE] > _SURELY_FREE)
    for a, b in np.argwhere(free).tolist():
        free[a, b] = often(min(before[a, b], before[b, a]), before[a, b] + before[b, a], min_share)
    return free


def _neighbours(task: PathSet, procedure: Procedure, min_share: float) -> list[Relation]:
    size = len(task.steps)
    before = procedure.before
    direct = move_counts(task.paths, size)[:size, :size]
    both = before + before.T
    in_sequence = pairs(procedure.plan, "sequence", size)
    free = varying(procedure, min_share)
    import networkx as nx  # slow to import, and reading a graph file needs only `Relation`

    found = []
    sequence = nx.DiGraph()
    for a, b in np.argwhere(direct).tolist():
        rarer = min(before[a, b], before[b, a])
        if often(rarer, both[a, b], min_share):
            if free[a, b] and a < b and direct[b, a]:
                found.append(claim("interchangeable", (a, b), rarer, both[a, b]))
        elif in_sequence[a, b] and often(min(direct[a, b], before[a, b]), both[a, b], min_share):
            sequence.add_edge(a, b)
    for a, b in sorted(sequence.edges):
        passes_one_by = any(sequence.has_edge(between, b) for between in sequence[a])
        if not passes_one_by:
            found.append(claim("sequential", (a, b), min(direct[a, b], before[a, b]), both[a, b]))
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
    steps = (step for step in sorted(twice) if often(twice[step], uses[step], 2 * min_share))
    return [claim("repeatable", (step,), twice[step], uses[step]) for step in steps]


def find_relations(
    task: PathSet, videos: Sequence[Grounding], procedure: Procedure, min_share: float
) -> list[Relation]:
    before = procedure.before
    shown = [(a, b) for a, b in direct_pairs(procedure.must) if before[a, b] > before[b, a]]  # or it is only the user's
    return [
        *_neighbours(task, procedure, min_share),
        *(claim("requires", (a, b), before[a, b], before[a, b] + before[b, a]) for a, b in shown),
        *_alternatives(task, procedure),
        *_repeatable(videos, min_share),
    ]
