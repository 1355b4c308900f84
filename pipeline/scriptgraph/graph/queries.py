"""Questions that a graph file can answer by itself."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from scriptgraph.graph.schema import GraphFile
from scriptgraph.prediction.edges import edge_weights
from scriptgraph.prediction.scorers import Scorer
from scriptgraph.procedure.precedence import closure, misplaced
from scriptgraph.procedure.tree import Group, Plan, leaves, only, pairs
from scriptgraph.records import Pair, Route
from scriptgraph.text.instructions import is_warning

_EARLIER_EDGE = 0.05  # of its weight, for an edge from a step before the last
_NO_EDGE = 0.001
_OUT_OF_TURN = 0.05  # of its weight, for a step that comes too early or too late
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
    """What a graph asks of somebody who follows it, and does without the steps in `left_out`."""

    def __init__(self, graph: GraphFile, left_out: Collection[int] = ()) -> None:
        plan = only(graph.followed_plan, lambda step: step not in left_out)
        self.graph = graph
        self.plan = Group("sequence", ()) if plan is None else plan
        size = len(graph.steps)
        self.order = leaves(self.plan)
        # Words are read against these alone: a step outside the plan often rewords one in it, and would take its words.
        self.step_ids = sorted(self.order)
        # A warning that stands among the steps, such as "Never touch the blade", is nothing to be done.
        self._is_work = np.array([not is_warning(step.text) for step in graph.steps])
        of_work = np.outer(self._is_work, self._is_work)
        self.must = closure(graph.requires, size) & of_work  # the row's step has to come first
        # The plan also orders steps that the videos say little of. A graph without one has only `requires`.
        self.usually = self.must if graph.plan is None else pairs(self.plan, "sequence", size) & of_work
        self.rivals = pairs(self.plan, "one_of", size)
        for a, b in (*graph.conflicts, *graph.alternatives):
            self.rivals[a, b] = self.rivals[b, a] = True
        self._is_excused = ~self._is_work | np.isin(range(size), graph.optional)

    def _chosen(self, part: Plan, taken: set[int]) -> list[int]:
        """Its steps, of each choice those of the branches taken, or else of the commonest."""
        if not isinstance(part, Group):
            return [part]
        parts = list(part.parts)
        if part.kind == "one_of":
            commonest = max(parts, key=lambda branch: max(self.graph.steps[step].videos for step in leaves(branch)))
            parts = [branch for branch in parts if taken.intersection(leaves(branch))] or [commonest]
        return [step for branch in parts for step in self._chosen(branch, taken)]

    def ruled_out(self, done: Collection[int]) -> np.ndarray:
        """[K]: the rivals of what is done."""
        return np.any(self.rivals[:, list(done)], axis=1)

    def passed(self, done: Collection[int]) -> np.ndarray:
        """[K]: the steps that come before one that is done."""
        return self.usually[:, list(done)].any(axis=1)

    def needed(self, done: Collection[int]) -> list[int]:
        """The steps that are left and are not known to be optional, in the plan's order."""
        chosen = self._chosen(self.plan, set(done))
        settled = self._is_excused | self.ruled_out(done)
        settled[list(done)] = True
        # Of two steps that must not be combined, the one that the user requires is needed.
        for step in sorted(chosen, key=lambda step: self.graph.steps[step].status_by != "overrides"):
            if not settled[step]:
                settled |= self.rivals[step]
        return [step for step in chosen if not settled[step]]

    def missed(self, done: Collection[int]) -> list[int]:
        """The needed steps that a later one has passed."""
        passed = self.passed(done)
        return [step for step in self.needed(done) if passed[step]]

    def ahead(self, done: Collection[int], *chosen: int) -> list[int]:
        """The other needed steps, for somebody who goes by the ways of the `chosen` ones."""
        passed = self.passed(done)
        return [step for step in self.needed((*done, *chosen)) if not passed[step]]

    def misordered(self, path: Route) -> list[Pair]:
        """A pair for each misplaced step: (the step that has to come first, the one that did)."""
        place = np.full(len(self.must), np.nan)
        place[list(path)] = range(len(path))
        return misplaced(self.must & (place[:, None] > place), path)

    def conflicting(self, path: Route) -> list[Pair]:
        return [(a, b) for a, b in self.graph.conflicts if a in path and b in path]

    def open_steps(self, done: Route) -> list[int]:
        """The steps that nothing holds back, nothing has passed and nothing rules out, in the plan's order."""
        closed = self.passed(done) | self.ruled_out(done) | ~self._is_work
        closed[list(done)] = True
        ahead = self.ahead(done)

        def is_held_back(step: int) -> bool:
            # To take one way of a choice is to need that way's earlier steps, and not another's.
            return self.usually[self.ahead(done, step) if self.rivals[step].any() else ahead, step].any()

        return [step for step in self.order if not (closed[step] or is_held_back(step))]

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
    size = len(graph.steps)
    weights = edge_weights(graph.edges, size)

    def scores(prefix: Route) -> np.ndarray:
        earlier = weights[[size, *prefix]].sum(axis=0)
        onward = weights[prefix[-1] if prefix else size] + _EARLIER_EDGE * earlier + _NO_EDGE
        ahead = rules.ahead(prefix)
        is_out_of_turn = np.r_[rules.usually[ahead].any(axis=0) | rules.passed(prefix), bool(ahead)]
        onward[ahead] = onward[ahead].clip(_DUE * ~is_out_of_turn[ahead])
        onward[is_out_of_turn] *= _OUT_OF_TURN
        onward[:size] *= np.isin(range(size), rules.order) & ~rules.ruled_out(prefix)
        onward[list(prefix)] = 0
        return onward / onward.sum()

    return np.errstate(divide="ignore")(lambda prefixes: np.log(list(map(scores, prefixes))))


def check_path(rules: Rules, path: Route, finished: bool) -> Check:
    texts = rules.graph.texts
    return Check(
        tuple(texts[step] for step in sorted(rules.needed(path) if finished else rules.missed(path))),
        tuple((texts[a], texts[b]) for a, b in rules.misordered(path)),
        tuple((texts[a], texts[b]) for a, b in rules.conflicting(path)),
    )
