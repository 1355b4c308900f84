"""Next-step probabilities from the network. Each position of a shared prefix is computed once."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from more_itertools import chunked, partition
from torch import Tensor

from scriptgraph.paths import done_matrix
from scriptgraph.prediction.bart.network import Network
from scriptgraph.prediction.bart.prefix_trees import Tree
from scriptgraph.prediction.bart.symbols import Fork, Word
from scriptgraph.prediction.scorers import Scorer
from scriptgraph.prediction.search import STEPS_AT_ONCE
from scriptgraph.progress import log
from scriptgraph.records import PathSet, Route
from scriptgraph.storage.cache import digest

_NODES_A_PASS = 256
_PREFIXES_A_ROUND = 128
_KEYS_AT_ONCE = 600  # for BART-base, the time hardly changes from 300 to 2,500
_NODES_KEPT = STEPS_AT_ONCE * 9 // 8  # with room for the openings; 40 kB each for BART-base
_CUT_STEP = -20.0  # the log probability of a step that did not fit in the input


def _is_due(wanted: Collection[int] | None, fork: Fork) -> bool:
    """Whether the fork is on the way to a wanted step. The first always is, and `None` wants every step."""
    return wanted is None or not fork.stem or any(step in wanted for steps in fork.branches.values() for step in steps)


class TreeScorer:
    def __init__(self, network: Network, steps: Sequence[str]) -> None:
        self._network = network.eval()
        # An order that looks shuffled, as in training, and does not depend on how the steps are numbered.
        order = sorted(range(len(steps)), key=lambda step: digest(steps[step]))
        self.library = network.speller.spell(steps, order)
        with torch.no_grad(), network.precision():
            self._encoded = network.encode([self.library])
        self._scores: dict[Route, np.ndarray] = {}
        self._unweighed: dict[Route, list[Fork]] = {}
        self._tree = Tree()
        self._computed = 0
        # For each node: every layer's key and value, then its last hidden state.
        shape = (2 * len(self._encoded.memory) + 1, 0, self._encoded.symbols[0].shape[1])
        self._states = torch.empty(shape, device=self._network.device)

    def _compute(self, nodes: range) -> None:
        network = self._network
        new = slice(nodes.start, nodes.stop)
        # Paths that have parted share no keys, so on a CPU each few attend to their own, which then fit in its cache.
        at_once = max(_KEYS_AT_ONCE // (max(self._tree.depths[new]) + 1), 1) if network.device.type == "cpu" else None
        groups = [tuple(map(network.tensor, self._tree.visibility(some))) for some in chunked(nodes, at_once)]

        def self_attention(layer: int, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
            all_keys, all_values = self._states[2 * layer : 2 * layer + 2]
            all_keys[new] = keys[0]
            all_values[new] = values[0]
            recalled = []
            for own, (seen, mask) in zip(queries.split([len(mask) for _, mask in groups], dim=1), groups):
                seen_keys = all_keys.index_select(0, seen)
                seen_values = all_values.index_select(0, seen)
                recalled.append(network.attend(own, seen_keys[None], seen_values[None], mask[None]))
            return torch.cat(recalled, dim=1)

        inputs = self._encoded.symbols[0][self._tree.symbols[new]]
        depths = network.tensor(self._tree.depths[new])
        with network.precision():
            self._states[-1, new] = network.decode(self._encoded, inputs[None], depths[None], self_attention)[0]

    def _catch_up(self) -> None:
        size = len(self._tree)
        if size > self._states.shape[1]:
            grown = self._states.new_empty(self._states.shape[0], 2 * size, self._states.shape[2])
            grown[:, : self._computed] = self._states[:, : self._computed]
            self._states = grown
        for first in range(self._computed, size, _NODES_A_PASS):
            self._compute(range(first, min(first + _NODES_A_PASS, size)))
        self._computed = size

    def _keep_only(self, written: Sequence[Word]) -> None:
        """Forget the nodes that these do not begin with."""
        ends = list(map(self._tree.add, written))
        kept = [node for node in self._tree.visibility(ends)[0].tolist() if node < self._computed]
        self._tree = self._tree.only(kept)
        self._computed = len(kept)
        for part in self._states:
            part[: len(kept)] = part[kept]

    def _weigh(self, due: Sequence[tuple[Route, Sequence[Fork]]]) -> None:
        """Add these forks' log probabilities to the scores of the steps beyond them."""
        ends = (self._tree.add(self.library.write(prefix)) for prefix, _ in due)
        forks = [
            (prefix, fork, self._tree.add(fork.stem, end)) for (prefix, own), end in zip(due, ends) for fork in own
        ]
        self._catch_up()
        symbols = self._encoded.symbols[0]
        allowed = np.zeros((len(forks), len(symbols)), dtype=bool)
        for number, (_, fork, _) in enumerate(forks):
            allowed[number, list(fork.branches)] = True
        hidden = self._states[-1, [node for _, _, node in forks]]
        scores = self._network.log_probabilities(hidden, symbols, self._network.tensor(allowed)).cpu().numpy()
        for (prefix, fork, _), chances in zip(forks, scores):
            row = self._scores[prefix]
            for symbol, steps in fork.branches.items():
                for step in steps:
                    row[step] += chances[symbol]

    @torch.no_grad()
    def at_most(self, wanted: Mapping[Route, Collection[int] | None]) -> np.ndarray:
        """Each further symbol of a step can only lower its score, so a step that is half spelled gives a bound.

        What has been weighed is remembered, so asking for more steps of a prefix costs only their own forks.
        """
        size = len(self.library.words)
        forced_too = self._network.recipe.normalise == "vocabulary"
        due = []
        for prefix, steps in sorted(wanted.items()):
            if prefix not in self._scores:
                self._scores[prefix] = np.where(done_matrix([prefix], size)[0], -np.inf, 0.0)
                self._unweighed[prefix] = list(self.library.forks(prefix, forced_too))
            later, now = map(list, partition(partial(_is_due, steps), self._unweighed[prefix]))
            self._unweighed[prefix] = later
            if now:
                due.append((prefix, now))
        for some in chunked(due, _PREFIXES_A_ROUND):
            if len(self._tree) > _NODES_KEPT:
                # All that are asked about will be asked about again, a step longer. They stay if there is room.
                written = {prefix: self.library.write(prefix) for prefix, _ in due}
                staying = due if sum(map(len, written.values())) <= _NODES_KEPT else some
                self._keep_only([written[prefix] for prefix, _ in staying])
            self._weigh(some)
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


@dataclass(frozen=True, slots=True)
class Bart:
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
