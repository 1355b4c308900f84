"""Training time to the same accuracy: plain BART against the default network, without `markov`.

Arguments: CrossTask's tasks. Each side is scored on the test paths after every epoch, and only training is timed.
"""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from random import Random

import numpy as np
import torch

from benchmarks.common import paths, seconds, show
from benchmarks.plain import load_network, plain_epoch
from scriptgraph.evaluation.accuracy import cases
from scriptgraph.prediction.bart.epochs import make_trees, start_run, train_epoch
from scriptgraph.prediction.bart.negatives import curriculum
from scriptgraph.prediction.bart.network import Network
from scriptgraph.prediction.bart.scorer import Bart
from scriptgraph.records import PathSet

_PLAIN_EPOCHS = 6
Curve = list[dict[str, float]]


def _accuracy(network: Network, test: Sequence[PathSet]) -> float:
    right = []
    for task in test:
        rests = cases(task.paths)
        guesses = Bart(network).scorer(task)(list(rests))[:, :-1].argmax(axis=1)
        right += [guess in {way[0] for way in ways} for guess, ways in zip(guesses, rests.values())]
    return float(np.mean(right))


def _curve(network: Network, epochs: int, train: Callable[[int], object], test: Sequence[PathSet]) -> Curve:
    curve = [{"seconds": 0.0, "next_acc1": _accuracy(network, test)}]
    for epoch in range(epochs):
        curve.append({"seconds": curve[-1]["seconds"] + seconds(train, epoch), "next_acc1": _accuracy(network, test)})
    return curve


def plain(training: Sequence[PathSet], test: Sequence[PathSet]) -> Curve:
    """With the default's learning rate and a short warm-up. The paper's slow start would make it an easy rival."""
    network = load_network("bart-paper", learning_rate=1e-4, warmup_steps=10)
    train = partial(plain_epoch, network, start_run(network), training, epochs=_PLAIN_EPOCHS)
    return _curve(network, _PLAIN_EPOCHS, train, test)


def default(training: Sequence[PathSet], test: Sequence[PathSet]) -> Curve:
    network = load_network("bart")
    run = start_run(network)
    epochs = network.recipe.epochs

    def train(epoch: int) -> None:
        train_epoch(
            network, run, make_trees(network, training, Random(epoch), curriculum(epoch, epochs)), epoch, epochs
        )

    return _curve(network, epochs, train, test)


def main(names: Sequence[str]) -> None:
    training, test = ([task for task in paths(f"crosstask.{part}") if task.task in names] for part in ("train", "test"))
    curves = {}
    for side in (plain, default):
        torch.manual_seed(0)
        curves[side.__name__] = side(training, test)
        show(f"{side.__name__}, by epoch", dict(enumerate(curves[side.__name__])))
    goal = min(max(point["next_acc1"] for point in curve) for curve in curves.values())
    firsts = {name: next(point for point in curve if point["next_acc1"] >= goal) for name, curve in curves.items()}
    show(f"First at {goal:.3f}, the best that both reach", firsts)


if __name__ == "__main__":
    main(sys.argv[1:] or ["Make a Latte", "Make Kimchi Fried Rice"])
