"""The relations between steps (section 2 of the paper, and three more), each with its counts.

The procedure says which relation a pair is in. It is claimed here only where enough videos show it.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from scriptgraph.paths import move_counts
from scriptgraph.procedure.model import Procedure
from scriptgraph.procedure.observations import Observations, often, wilson
from scriptgraph.procedure.pairs import FREE, RIVAL
from scriptgraph.procedure.precedence import direct_pairs, true_pairs
from scriptgraph.procedure.tree import pairs
from scriptgraph.records import Grounding, Pair

_SURELY_FREE = np.log(0.9)
_SURELY_RIVALS = np.log(0.97)  # more than a menu's wording gives alone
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


def varying(procedure: Procedure, before: np.ndarray, min_share: float) -> np.ndarray:
    """[K, K]: the plan leaves a pair free because videos do it both ways, and not just because they say too little."""
    free = pairs(procedure.plan, "any_order", len(before)) & (procedure.relations[FREE] > _SURELY_FREE)
    return free & often(np.minimum(before, before.T), before + before.T, min_share)


def find_relations(
    videos: Sequence[Grounding], seen: Observations, procedure: Procedure, requires: Sequence[Pair], min_share: float
) -> list[Relation]:
    """All but the optional steps. Of `requires`, those pairs that most videos bear out."""
    uses = seen.shown.sum(axis=0)
    size = len(uses)
    before = seen.before(seen.shown)
    both = before + before.T
    rarer = np.minimum(before, before.T)
    direct = np.minimum(move_counts((video.path for video in videos), size)[:size, :size], before)
    follows = pairs(procedure.plan, "sequence", size) & often(direct, both, min_share) & ~often(rarer, both, min_share)
    swapped = varying(procedure, before, min_share) & (direct * direct.T > 0)
    together = seen.shown.T.astype(float) @ seen.shown
    either = uses[:, None] + uses - together
    rivals = pairs(procedure.plan, "one_of", size) & (procedure.relations[RIVAL] > _SURELY_RIVALS)
    # Steps that are rivals by rule may be so whatever people do.
    rivals &= np.outer(uses >= 2, uses >= 2) & (2 * together < np.minimum.outer(uses, uses))
    twice = Counter(step for video in videos for step in done_twice(video))
    return [
        *(claim("interchangeable", pair, rarer[pair], both[pair]) for pair in true_pairs(np.triu(swapped))),
        *(claim("sequential", pair, direct[pair], both[pair]) for pair in direct_pairs(follows)),
        *(claim("requires", pair, before[pair], both[pair]) for pair in requires if before[pair] > rarer[pair]),
        *(claim("alternative", pair, (either - together)[pair], either[pair]) for pair in true_pairs(np.triu(rivals))),
        *(
            claim("repeatable", [step], twice[step], uses[step])
            for step in sorted(twice)
            if often(twice[step], uses[step], 2 * min_share)
        ),
    ]
