"""Next-step probabilities from the network. Each position of a shared prefix is computed once."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from more_itertools import chunked
from torch import Tensor

from scriptgraph.paths import done_matrix
from scriptgraph.prediction.bart.network import Network
from scriptgraph.prediction.bart.prefix_trees import Tree, grow
from scriptgraph.prediction.bart.symbols import Fork, Word
from scriptgraph.prediction.scorers import Scorer
from scriptgraph.prediction.search import STEPS_AT_ONCE
from scriptgraph.progress import log
from scriptgraph.records import PathSet, Route, first_occurrences
from scriptgraph.storage.cache import digest

_NODES_A_PASS = 256
_FORKS_A_ROUND = 128
_KEYS_AT_ONCE = 600  # for BART-base, the time hardly changes from 300 to 2,500
_NODES_KEPT = STEPS_AT_ONCE * 9 // 8  # with room for the openings; 40 kB each for BART-base
_CUT_STEP = -20.0  # the log probability of a step that did not fit in the input


class TreeScorer:
    @torch.no_grad()
    def __init__(self, network: Network, steps: Sequence[str]) -> None:
        self._network = network.eval()
        # An order that looks shuffled, as in training, and does not depend on how the steps are numbered.
        order = sorted(range(len(steps)), key=lambda step: digest(steps[step]))
        self.library = network.speller.spell(steps, order)
        self._encoded = network.encode([self.library])
        (self._symbols,) = self._encoded.symbols
        self._scores: dict[Route, np.ndarray] = {}
        self._unweighed: dict[Route, dict[Word, Fork]] = {}
        self._tree: Tree = {}
        # Every layer's keys and values, and then the last hidden states, each [nodes, D]
        self._states = [self._symbols[:0]] * (2 * len(self._encoded.memory) + 1)

    def _visibility(self, lineages: Sequence[Route]) -> tuple[Tensor, Tensor]:
        """The nodes of any of these lineages, and the attention mask [1, lineages, those nodes]."""
        mask = self._network.tensor(done_matrix(lineages, len(self._tree)))
        (seen,) = torch.where(mask.any(0))
        return seen, mask[None, :, seen]

    def _compute(self, nodes: Sequence[Word]) -> None:
        network = self._network
        lineages = [self._tree[node] for node in nodes]
        new = slice(lineages[0][-1], lineages[-1][-1] + 1)
        # Paths that have parted share no keys, so on a CPU each few attend to their own, which then fit in its cache.
        at_once = _KEYS_AT_ONCE // max(map(len, nodes)) + 1 if network.device == "cpu" else len(nodes)
        groups = list(map(self._visibility, chunked(lineages, at_once)))

        def self_attention(layer: int, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
            memory = self._states[2 * layer : 2 * layer + 2]
            memory[0][new] = keys
            memory[1][new] = values
            recalled = [
                network.attend(mask, own, *(part.index_select(0, seen)[None] for part in memory))
                for own, (seen, mask) in zip(queries.split(at_once, 1), groups)
            ]
            return torch.cat(recalled, 1)

        self._states[-1][new] = network.decode(self._encoded, [nodes], self_attention)

    def _reach(self, words: Sequence[Word]) -> None:
        """Compute those of the words' nodes that are new."""
        new = grow(self._tree, words)
        if len(self._tree) > len(self._states[0]):
            self._states = [part.clone().resize_(2 * len(self._tree), part.shape[1]) for part in self._states]
        for some in chunked(new, _NODES_A_PASS):
            self._compute(some)

    def _keep_only(self, words: Sequence[Word]) -> None:
        """Forget the nodes that these do not begin with."""
        self._reach(words)
        kept = list(first_occurrences(chain(*(self._tree[word] for word in words))))
        self._tree = {}
        grow(self._tree, words)  # which numbers them in that order
        for part in self._states:
            part[: len(kept)] = part[kept]

    def _weigh(self, rows: Sequence[np.ndarray], nodes: Sequence[Word], forks: Sequence[Fork]) -> None:
        """To each row, add the log probabilities of a node's fork, for the steps beyond it."""
        self._reach(nodes)
        hidden = self._states[-1][[self._tree[node][-1] for node in nodes]]
        scores = self._network.log_probabilities(hidden, self._symbols, done_matrix(forks, len(self._symbols) - 1))
        for row, fork, chances in zip(rows, forks, scores.tolist()):
            for symbol, steps in fork.items():
                for step in steps:
                    row[step] += chances[symbol]

    @torch.no_grad()
    def at_most(self, wanted: Mapping[Route, set[int] | None]) -> np.ndarray:
        """Each further symbol of a step can only lower its score, so a step that is half spelled gives a bound.

        What has been weighed is remembered, so asking for more steps of a prefix costs only their own forks.
        """
        due = []
        for prefix, steps in sorted(wanted.items()):
            if prefix not in self._scores:
                self._scores[prefix] = np.where(done_matrix([prefix], len(self.library.words))[0], -np.inf, 0.0)
                self._unweighed[prefix] = self.library.forks(prefix, self._network.recipe.normalise == "vocabulary")
            written = self.library.write(prefix)
            for stem, fork in list(self._unweighed[prefix].items()):
                if steps is None or not stem or steps.intersection(chain(*fork.values())):
                    due.append((self._scores[prefix], written + stem, self._unweighed[prefix].pop(stem)))
        every = [node for _, node, _ in due]
        for some in chunked(due, _FORKS_A_ROUND):
            rows, nodes, forks = zip(*some)
            if len(self._tree) > _NODES_KEPT:
                # All that are asked about will be asked about again, a step longer. They stay if there is room.
                self._keep_only(every if sum(map(len, every)) <= _NODES_KEPT else nodes)
            self._weigh(rows, nodes, forks)
        return np.array([self._scores[prefix] for prefix in wanted])

    def __call__(self, prefixes: Sequence[Route]) -> np.ndarray:
        self.at_most(dict.fromkeys(prefixes))
        return np.array([self._scores[prefix] for prefix in prefixes])


def cut_to_fit(network: Network, library: PathSet) -> tuple[PathSet, dict[int, int]]:
    """The library that the network can take, and the new id of each step that stays."""
    new = {old: step for step, old in enumerate(network.speller.fitting(library))}
    if cut := [text for step, text in enumerate(library.steps) if step not in new]:
        log.warning(
            "%s: the library is longer than BART's %d tokens, so BART leaves out its %d least used steps: %s",
            library.task,
            network.speller.positions,
            len(cut),
            "; ".join(cut),
        )
    paths = tuple(tuple(new[step] for step in path if step in new) for path in library.paths)
    return replace(library, steps=tuple(library.steps[old] for old in new), paths=paths), new


class Bart(NamedTuple):
    network: Network

    def scorer(self, library: PathSet) -> Scorer:
        fitted, new = cut_to_fit(self.network, library)
        inner = TreeScorer(self.network, fitted.steps)
        size = len(library.steps)
        if len(new) == size:
            return inner

        def widened(prefixes: Sequence[Route]) -> np.ndarray:
            scores = np.where(done_matrix(prefixes, size), -np.inf, _CUT_STEP)
            scores[:, [*new, size]] = inner([tuple(new[step] for step in path if step in new) for path in prefixes])
            return scores

        return widened
