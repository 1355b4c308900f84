"""Direct NSP and Direct PSC: the encoder reads the steps done, and the decoder writes the next step or all the rest."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random

import numpy as np
import torch

from scriptgraph.params import Recipe
from scriptgraph.paths import done_matrix
from scriptgraph.prediction.bart.epochs import Run
from scriptgraph.prediction.bart.network import Network
from scriptgraph.prediction.bart.prefix_trees import Packed, decode_trees, losses, pack
from scriptgraph.prediction.bart.symbols import Fork, Spelled, Word
from scriptgraph.prediction.scorers import Scorer
from scriptgraph.records import PathSet, Route
from scriptgraph.storage.hub import fetch

# each prefix is an input of its own, so an epoch has many more updates than a packed one
_BATCH = 16
_EPOCHS = 2


@dataclass(frozen=True, slots=True)
class _Begun(Spelled):
    done: Route

    def forks(self, prefix: Route, forced_too: bool) -> dict[Word, Fork]:
        return Spelled.forks(self, self.done + prefix, forced_too)


class Direct:
    def __init__(self, tasks: Sequence[PathSet], recipe: Recipe, next_only: bool) -> None:
        self._network = network = Network(fetch(recipe.checkpoint, recipe.revision).folder, recipe)
        examples = defaultdict(list)
        for task in tasks:
            for path in task.paths:
                for cut in range(1, min(len(path) + 1, len(task.steps))):  # after the last step there is no choice
                    examples[task.steps, path[:cut]].append(path[cut : cut + 1] if next_only else path[cut:])
        random = Random(0)
        run = Run(network)
        order = [example for _ in range(_EPOCHS) for example in random.sample(list(examples), len(examples))]
        network.train()
        for first in range(0, len(order), _BATCH):
            trees = [self._pack(*example, examples[example], random) for example in order[first : first + _BATCH]]
            if next_only:
                trees = [
                    one._replace(forks=one.forks[:1], allowed=one.allowed[:1], taken=one.taken[:1]) for one in trees
                ]
            rate = min((first / _BATCH + 1) / (recipe.warmup_steps + 1), 1 - first / len(order))
            run.optimizer.param_groups[0]["lr"] = recipe.learning_rate * rate
            (losses(network, trees)[0] / sum(tree.taken.sum() for tree in trees)).backward()
            torch.nn.utils.clip_grad_norm_(run.weights.values(), 1.0)
            run.optimizer.step()
            run.optimizer.zero_grad()
        network.eval().freeze(network.bart.model)

    def _pack(self, steps: Sequence[str], done: Route, rests: Sequence[Route], random: Random) -> Packed:
        plain = self._network.speller.spell(steps, random.sample(range(len(steps)), len(steps)))
        said = [token for step in done for token in plain.source[plain.spans[step].start : plain.spans[step].stop + 1]]
        source = [*plain.source, *said, plain.source[-1]]
        return pack(_Begun(source, plain.spans, plain.tokens, plain.words, done), rests, False)

    def scorer(self, library: PathSet, given: int | None = None) -> Scorer:
        """The first `given` steps of a path go to the encoder, and any others to the decoder."""
        network = self._network
        size = len(library.steps)

        def score_batch(prefixes: Sequence[Route]) -> Iterator[np.ndarray]:
            parts = [(prefix[:given], prefix[len(prefix[:given]) :]) for prefix in prefixes]
            trees = [self._pack(library.steps, head, [tail], Random(0)) for head, tail in parts]
            hidden, encoded, _ = decode_trees(network, trees)
            for tree, states, symbols in zip(trees, hidden, encoded.symbols):
                scores = network.log_probabilities(
                    states[tree.anchors], symbols, network.tensor(np.arange(size + 2) != 1)
                )
                yield scores[0, [*range(2, size + 2), 0]].cpu().numpy()

        @torch.no_grad()
        def scorer(prefixes: Sequence[Route]) -> np.ndarray:
            rows = [row for first in range(0, len(prefixes), 32) for row in score_batch(prefixes[first : first + 32])]
            return np.where(done_matrix(prefixes, size), -np.inf, np.array(rows, dtype=float))

        return scorer
