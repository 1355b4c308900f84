"""Next-step probabilities from the network. Each position of a shared prefix is computed once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from scriptgraph.files.cache import digest
from scriptgraph.paths import done_matrix
from scriptgraph.prediction.bart.network import Network
from scriptgraph.prediction.bart.packing import Tree
from scriptgraph.prediction.scorers import Scorer
from scriptgraph.prediction.search import STEPS_AT_ONCE
from scriptgraph.progress import log
from scriptgraph.records import PathSet, Route

_NODES_A_PASS = 256
_PREFIXES_A_ROUND = 128
_NODES_KEPT = STEPS_AT_ONCE * 4 // 3  # 40 kB each for BART-base
_CUT_STEP = -20.0  # the log probability of a step that did not fit in the input


class TreeScorer:
    def __init__(self, network: Network, steps: Sequence[str]) -> None:
        self._network = network.eval()
        # An order that looks shuffled, as in training, and does not depend on how the steps are numbered.
        order = sorted(range(len(steps)), key=lambda step: digest(steps[step]))
        self.library = network.speller.spell(steps, order)
        with torch.no_grad(), network.precision():
            self._encoded = network.encode([self.library])
        self._answers: dict[Route, np.ndarray] = {}
        self._forget()

    def _forget(self) -> None:
        self._tree, self._computed = Tree(), 0
        # For each node: every layer's key and value, then its last hidden state.
        shape = (2 * len(self._encoded.memory) + 1, 0, self._encoded.symbols[0].shape[1])
        self._states = torch.empty(shape, device=self._network.device)

    def _compute(self, nodes: range) -> None:
        network, new = self._network, slice(nodes.start, nodes.stop)
        seen, mask = map(network.tensor, self._tree.visibility(nodes))

        def recall(layer: int, keys: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
            self._states[2 * layer, new], self._states[2 * layer + 1, new] = keys[0], values[0]
            return self._states[2 * layer, seen][None], self._states[2 * layer + 1, seen][None]

        inputs = self._encoded.symbols[0][self._tree.symbols[new]]
        depths = network.tensor(self._tree.depths[new])
        with network.precision():
            self._states[-1, new] = network.decode(self._encoded, inputs[None], depths[None], mask[None], recall)[0]

    def _catch_up(self) -> None:
        size = len(self._tree)
        if size > self._states.shape[1]:
            grown = self._states.new_empty(self._states.shape[0], 2 * size, self._states.shape[2])
            grown[:, : self._computed] = self._states[:, : self._computed]
            self._states = grown
        for first in range(self._computed, size, _NODES_A_PASS):
            self._compute(range(first, min(first + _NODES_A_PASS, size)))
        self._computed = size

    def _answer(self, prefixes: Sequence[Route]) -> None:
        if len(self._tree) > _NODES_KEPT:
            self._forget()
        size, symbols = len(self.library.words), self._encoded.symbols[0]
        forced_too = self._network.recipe.normalise == "vocabulary"
        forks = [
            (row, fork, self._tree.add(self.library.write(prefix) + fork.stem))
            for row, prefix in enumerate(prefixes)
            for fork in self.library.forks(prefix, forced_too)
        ]
        self._catch_up()
        allowed = np.zeros((len(forks), len(symbols)), dtype=bool)
        for number, (_, fork, _) in enumerate(forks):
            allowed[number, list(fork.branches)] = True
        hidden = self._states[-1, [node for _, _, node in forks]]
        scores = self._network.log_probabilities(hidden, symbols, self._network.tensor(allowed)).cpu().numpy()
        answers = np.where(done_matrix(prefixes, size), -np.inf, 0.0)
        for (row, fork, _), chances in zip(forks, scores):
            for symbol, steps in fork.branches.items():
                for step in steps:
                    answers[row, step] += chances[symbol]
        self._answers.update(zip(prefixes, answers))

    @torch.no_grad()
    def __call__(self, prefixes: Sequence[Route]) -> np.ndarray:
        missing = sorted(set(prefixes) - self._answers.keys())
        for first in range(0, len(missing), _PREFIXES_A_ROUND):
            self._answer(missing[first : first + _PREFIXES_A_ROUND])
        return np.array([self._answers[prefix] for prefix in prefixes])


def cut_to_fit(network: Network, library: PathSet) -> tuple[PathSet, dict[int, int]]:
    """The library that the network can take, and the new id of each step that stays."""
    new = {old: step for step, old in enumerate(network.speller.fitting(library))}
    if cut := [text for step, text in enumerate(library.steps) if step not in new]:
        log.warning(
            "%s: the library is longer than BART's %d tokens, so BART leaves out its %d least used steps: %s",
            *(library.task, network.speller.positions, len(cut), "; ".join(cut)),
        )
    paths = tuple(tuple(new[step] for step in path if step in new) for path in library.paths)
    return replace(library, steps=tuple(library.steps[old] for old in new), paths=paths), new


@dataclass(frozen=True, slots=True)
class Bart:
    network: Network

    def scorer(self, library: PathSet) -> Scorer:
        fitted, new = cut_to_fit(self.network, library)
        inner, size = TreeScorer(self.network, fitted.steps), len(library.steps)
        if len(new) == size:
            return inner

        def widened(prefixes: Sequence[Route]) -> np.ndarray:
            scores = np.where(done_matrix(prefixes, size), -np.inf, _CUT_STEP)
            scores[:, [*new, size]] = inner([tuple(new[step] for step in path if step in new) for path in prefixes])
            return scores

        return widened
