"""Questions that a graph file can answer by itself."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from scriptgraph.graph.schema import GraphFile
from scriptgraph.paths import done_matrix
from scriptgraph.prediction.scorers import Scorer, normalised
from scriptgraph.prediction.search import without_conflicts
from scriptgraph.procedure.precedence import closure
from scriptgraph.procedure.tree import Group, Plan, leaves, only, pairs
from scriptgraph.records import Pair, Route

_EARLIER_EDGE = 0.05
_NO_EDGE = 0.001
_TOO_EARLY = 0.05
_DUE = 0.15  # the least weight of a needed step whose turn has come, though no video may show it


@dataclass(frozen=True, slots=True)
class NextStep:
    """The probabilities of all next steps fall short of 1 by the chance that the task is finished."""

    id: int
    text: str
    probability: float


@dataclass(frozen=True, slots=True)
class Check:
    """What is wrong with a sequence of steps."""

    missing: tuple[str, ...]
    misordered: tuple[tuple[str, str], ...]  # (the step that should come first, the one that did)
    conflicting: tuple[tuple[str, str], ...]

    @property
    def ok(self) -> bool:
        return not (self.missing or self.misordered or self.conflicting)


class Rules:
    """What a graph asks of somebody who follows it."""

    def __init__(self, graph: GraphFile, left_out: Collection[int] = ()) -> None:
        plan = only(graph.followed_plan, lambda step: step not in left_out)
        self.graph = graph
        self.plan = Group("sequence", ()) if plan is None else plan
        size = len(graph.steps)
        self.order = leaves(self.plan)
        self.must = closure(graph.requires, size)  # by the videos or the user, the row's step has to come first
        # The plan also orders steps that the videos say little of. A graph without one has only `requires`.
        self.usually = self.must | (pairs(self.plan, "sequence", size) & ~self.must.T & (graph.plan is not None))
        self.rivals = pairs(self.plan, "one_of", size)
        for a, b in (*graph.conflicts, *(graph.alternatives if graph.plan is None else ())):
            self.rivals[a, b] = self.rivals[b, a] = True

    def _chosen(self, part: Plan, taken: Collection[int]) -> list[int]:
        """Its steps, of each choice those of the branches taken, or else of the commonest."""
        if not isinstance(part, Group):
            return [part]
        parts = list(part.parts)
        if part.kind == "one_of":
            begun = [branch for branch in parts if any(step in taken for step in leaves(branch))]
            videos = [max(self.graph.steps[step].videos for step in leaves(branch)) for branch in parts]
            parts = begun or [parts[videos.index(max(videos))]]
        return [step for branch in parts for step in self._chosen(branch, taken)]

    def needed(self, done: Collection[int]) -> list[int]:
        """The steps that are left and are not known to be optional, in the plan's order."""
        graph = self.graph
        settled = list(done)
        needed = []
        chosen = self._chosen(self.plan, done)
        for step in sorted(chosen, key=lambda step: graph.steps[step].status_by != "overrides"):  # before their rivals
            rare = graph.plan is None and 2 * graph.steps[step].videos < graph.videos and not self.rivals[step].any()
            if not (step in done or step in graph.optional or rare or self.rivals[step, settled].any()):
                needed.append(step)
                settled.append(step)
        return sorted(needed, key=chosen.index)

    def misordered(self, path: Route) -> list[Pair]:
        """Each pair as (the step that has to come first, the one that did)."""
        return [(b, a) for a, b in combinations(path, 2) if self.must[b, a]]

    def conflicting(self, path: Route) -> list[Pair]:
        return [(a, b) for a, b in self.graph.conflicts if a in path and b in path]

    def passed(self, step: int, done: Collection[int]) -> bool:
        """Whether a step that comes after this one is done."""
        return bool(self.usually[step, list(done)].any())

    def open_steps(self, done: Route) -> list[int]:
        """The steps that nothing holds back, nothing has passed and nothing rules out, in the plan's order."""

        def pending(taken: Route) -> list[int]:
            return [step for step in self.needed(taken) if not self.passed(step, done)]

        def held_back(step: int) -> bool:
            # To take one way of a choice is to need that way's earlier steps, and not another's.
            return bool(self.usually[pending((*done, step)) if self.rivals[step].any() else usual, step].any())

        usual = pending(done)
        ruled_out = self.rivals[:, list(done)].sum(axis=1)
        left = (step for step in self.order if not (step in done or ruled_out[step] or self.passed(step, done)))
        return [step for step in left if not held_back(step)]

    def completed(self, done: Route, likely: Route) -> list[int]:
        """The `likely` rest of a path, with every step that is still needed put in its place."""
        rest = [step for step in likely if step in self.order]
        for step in self.needed((*done, *rest)):
            later = (place for place, other in enumerate(rest) if self.usually[step, other])
            rest.insert(next(later, len(rest)), step)
        return rest


def graph_scorer(rules: Rules) -> Scorer:
    """Follow the edges from the last step. Off the edges, fall back on those of earlier steps, and on the plan."""
    graph = rules.graph
    size = len(rules.graph.steps)
    weights = np.zeros((size + 1, size + 1))
    for edge in graph.edges:
        weights[tuple(end if isinstance(end, int) else size for end in (edge.source, edge.target))] = edge.weight
    dropped = np.array([*(bool(step.dropped) for step in graph.steps), False])

    def chances(prefix: Route) -> np.ndarray:
        earlier = weights[[size, *prefix]].sum(axis=0)
        onward = weights[prefix[-1] if prefix else size] + _EARLIER_EDGE * earlier + _NO_EDGE
        pending = [step for step in rules.needed(prefix) if not rules.passed(step, prefix)]
        blocked = np.r_[rules.usually[pending].any(axis=0), bool(pending)]
        due = [step for step in pending if not blocked[step] and graph.plan is not None]
        onward[due] = np.maximum(onward[due], _DUE)
        onward[blocked] *= _TOO_EARLY
        onward[:size][rules.must[:, list(prefix)].any(axis=1)] *= _TOO_EARLY
        return onward

    def scorer(prefixes: Sequence[Route]) -> np.ndarray:
        scores = np.log([chances(prefix) for prefix in prefixes])
        return normalised(np.where(done_matrix(prefixes, size) | dropped, -np.inf, scores))

    return without_conflicts(scorer, size, [(int(a), int(b)) for a, b in np.argwhere(rules.rivals)])


def check_path(rules: Rules, path: Route, finished: bool) -> Check:
    texts = [step.text for step in rules.graph.steps]
    return Check(
        tuple(texts[step] for step in sorted(rules.needed(path)) if finished or rules.passed(step, path)),
        tuple((texts[a], texts[b]) for a, b in rules.misordered(path)),
        tuple((texts[a], texts[b]) for a, b in rules.conflicting(path)),
    )
