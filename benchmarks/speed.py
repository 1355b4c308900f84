"""Training, decoding and prediction against plain transformers, as ratios within this run."""

import sys
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

import torch
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from benchmarks.common import DATA, SHARED, measured, paths, run, score, seconds, show
from scriptgraph.core.config import load_params
from scriptgraph.core.hub import fetch
from scriptgraph.core.records import PathSet, Route
from scriptgraph.models.bart.network import Network
from scriptgraph.models.bart.scoring import Bart
from scriptgraph.models.bart.spelling import STOP
from scriptgraph.models.bart.training import make_trees, start_run, train_epoch
from scriptgraph.models.fitted import read_model
from scriptgraph.models.negatives import negative
from scriptgraph.models.search import beam_search

TRAIN_FILE, TEST_FILE = DATA / "paths/crosstask.train.jsonl", DATA / "paths/crosstask.test.jsonl"
TRAIN, BEAMS = paths("crosstask.train"), 40


def _network(model: str = "bart", **changes: Any) -> Network:
    recipe = load_params(None, {"train.model": model, f"train.{model}": changes}).train.recipe
    assert recipe
    return Network(fetch(recipe.checkpoint).folder, recipe)


def packed_epoch(**changes: Any) -> float:
    """Unlike the yardstick's, this time includes packing and the optimiser."""
    network = _network(**changes)
    state = start_run(network)
    train_epoch(network, state, make_trees(network, TRAIN[:1], Random(0)), 0, 1)
    return seconds(lambda: train_epoch(network, state, make_trees(network, TRAIN, Random(0), (1, 0, 0)), 0, 1))


def plain_epoch_with_path_loss(sample: int = 6) -> float:
    """Estimated from a few paths. Each is decoded with a positive and six negatives, on one encoded library."""
    network, random = _network("bart-paper").train(), Random(0)
    pairs = [(task, path) for task in TRAIN for path in task.paths]

    def step(task: PathSet, path: Route) -> None:
        size = len(task.steps)
        library = network.speller.spell(task.steps, range(size))
        wrong = [negative(path, size, task.paths, (1, 0, 0), random) or path for _ in range(6)]
        written = (library.write(one) for one in (path, random.choice(task.paths), *wrong))
        tokens = pad_sequence([network.tensor([library.tokens[symbol] for symbol in one]) for one in written], True, 1)
        encoded = network.bart.model.encoder(network.tensor([library.source]))[0].expand(len(tokens), -1, -1)
        hidden = network.bart.model.decoder(tokens, encoder_hidden_states=encoded)[0]
        pooled = functional.normalize(hidden.mean(1), dim=-1)
        entropy = functional.cross_entropy(network.bart.lm_head(hidden[0, :-1]), tokens[0, 1:])
        (entropy - 0.1 * (pooled[1:] @ pooled[0] / 0.1).log_softmax(0)[0]).backward()

    step(*pairs[0])
    return sum(seconds(step, *pair) for pair in random.sample(pairs, sample)) / sample * len(pairs)


def generate(network: Network, task: PathSet) -> None:
    library = network.speller.spell(task.steps, range(len(task.steps)))
    words = {tuple(library.tokens[symbol] for symbol in word): step for step, word in enumerate(library.words)}
    end, begin = library.tokens[STOP], library.source[0]

    def allowed(_: int, tokens: torch.Tensor) -> list[int]:
        left, stem = set(words), ()
        for token in tokens.tolist()[2:]:
            if (stem := (*stem, token)) in left:
                left.remove(stem)
                stem = ()
        onward = {word[len(stem)] for word in left if word[: len(stem)] == stem}
        return [begin] if len(tokens) == 1 else [*onward, *([] if stem and onward else [end])]

    options = {"num_beams": BEAMS, "num_return_sequences": BEAMS, "no_repeat_ngram_size": 0, "early_stopping": True}
    source = network.tensor([library.source])
    network.bart.generate(source, max_new_tokens=len(library.source) + 2, prefix_allowed_tokens_fn=allowed, **options)


def decoding(model: Path) -> None:
    tasks, plain = TRAIN[::6], _network("bart-paper")
    yardstick = sum(seconds(generate, plain, task) for task in tasks)
    ours = {"text spelling, the same weights": Bart(_network(spelling="text")), "the default model": read_model(model)}
    rows = {"generate": {"seconds": yardstick, "times_faster": 1.0}}
    for name, fitted in ours.items():
        fitted.scorer(tasks[0])  # loads the weights
        took = sum(
            seconds(lambda task=task, fitted=fitted: beam_search(fitted.scorer(task), [()], BEAMS)) for task in tasks
        )
        rows[name] = {"seconds": took, "times_faster": yardstick / took}
    show(f"{BEAMS} beams for {len(tasks)} tasks", rows)


def main(folder: Path) -> None:
    plain = float(run(sys.executable, SHARED / "bin/plain_epoch.py", TRAIN_FILE))
    epochs = {
        "no path loss": (plain, packed_epoch(path_loss=0)),
        "path loss on both sides": (plain_epoch_with_path_loss(), packed_epoch()),
        "fp32": (plain, packed_epoch(path_loss=0, mixed_precision=False)),
        "text spelling, nothing frozen": (plain, packed_epoch(path_loss=0, spelling="text", frozen=[])),
    }
    show(
        "An epoch, in seconds",
        {name: {"plain": a, "packed": b, "times_faster": a / b} for name, (a, b) in epochs.items()},
    )

    (folder / "queries").write_text(run(sys.executable, SHARED / "bin/score", "queries", TEST_FILE))
    commands = {"fit": measured("scriptgraph", "fit", TRAIN_FILE, "--out", folder / "model")}
    commands["predict"] = measured(
        "scriptgraph", "predict", folder / "model", folder / "queries", out=folder / "answers"
    )
    show("Whole commands", {name: row | {"plain_epochs": row["seconds"] / plain} for name, row in commands.items()})
    show("Their accuracy", {"default": score("predictions", TEST_FILE, folder / "answers")})
    decoding(folder / "model")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
