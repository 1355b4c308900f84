"""Training and decoding against plain transformers, as ratios within this run.

Arguments choose `training` or `decoding`, or `whole`, which times the default's commands.
Each side multiplies matrices as it does in use: ours by oneDNN, and transformers by torch's default, which is slower
on AMD's processors. On Intel's, expect smaller ratios.
"""

import sys
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import torch

from benchmarks.common import DATA, SHARED, measured, paths, run, score, seconds, show
from benchmarks.plain import load_network, plain_epoch
from scriptgraph.prediction.bart.epochs import Run, make_trees, train_epoch
from scriptgraph.prediction.bart.network import Network
from scriptgraph.prediction.bart.scorer import Bart
from scriptgraph.prediction.bart.symbols import STOP
from scriptgraph.prediction.search import beam_search
from scriptgraph.records import PathSet

TRAIN_FILE = DATA / "paths/crosstask.train.jsonl"
TEST_FILE = DATA / "paths/crosstask.test.jsonl"
BEAMS = 40
_EPOCHS = 3
PACKED = {"path_loss": 0, "paths_per_tree": 40, "batch": 1, "gpu_batch": 1}  # the paper's recipe, in whole trees


def training(tasks: list[PathSet]) -> None:
    """Both sides write text, score the whole vocabulary and train every weight, in fp32 and with dropout."""
    network = load_network("bart-paper", **PACKED)
    state = Run(network)
    train_epoch(network, state, make_trees(network, tasks, Random(0))[:1], 0, 1)  # warms up
    plain = seconds(plain_epoch, network, state, tasks, 0, 1)
    packed = seconds(lambda: train_epoch(network, state, make_trees(network, tasks, Random(0)), 0, 1))
    show(
        f"An epoch of {sum(len(task.paths) for task in tasks)} paths",
        {"seconds": {"plain": plain, "packed": packed, "times_faster": plain / packed}},
    )


def generate(network: Network, task: PathSet) -> None:
    library = network.speller.spell(task.steps, range(len(task.steps)))
    words = {tuple(library.tokens[symbol] for symbol in word): step for step, word in enumerate(library.words)}
    end = library.tokens[STOP]
    begin = library.source[0]

    def allowed(_: int, tokens: torch.Tensor) -> list[int]:
        left = set(words)
        stem = ()
        for token in tokens.tolist()[2:]:
            if (stem := (*stem, token)) in left:
                left.remove(stem)
                stem = ()
        onward = {word[len(stem)] for word in left if word[: len(stem)] == stem}
        return [begin] if len(tokens) == 1 else [*onward, *([] if stem and onward else [end])]

    options = {"num_beams": BEAMS, "num_return_sequences": BEAMS, "no_repeat_ngram_size": 0, "early_stopping": True}
    source = network.tensor([library.source])
    network.bart.generate(source, max_new_tokens=len(library.source) + 2, prefix_allowed_tokens_fn=allowed, **options)


def decoding(tasks: list[PathSet]) -> None:
    """Both sides search over text with the same weights, in fp32. Pointers are other work, and are timed for scale."""

    def ours(network: Network) -> float:
        return seconds(lambda: [beam_search(Bart(network).scorer(task), [()], BEAMS) for task in tasks])

    def compared(network: Network) -> dict[str, float]:
        plain = sum(seconds(generate, network, task) for task in tasks)
        mine = ours(network)
        return {"generate": plain, "ours": mine, "times_faster": plain / mine}

    network = load_network("bart-paper", **PACKED, learning_rate=1e-4, warmup_steps=2)
    rows = {"untrained": compared(network)}
    state = Run(network)
    for epoch in range(_EPOCHS):
        train_epoch(network, state, make_trees(network, tasks, Random(epoch)), epoch, _EPOCHS)
    rows[f"after {_EPOCHS} epochs"] = compared(network.eval())
    rows["the default's pointers, untrained"] = {"ours": ours(load_network("bart"))}
    show(f"Seconds for {BEAMS} beams on {len(tasks)} tasks", rows)


def whole(folder: Path) -> None:
    (folder / "queries").write_text(run(sys.executable, SHARED / "bin/score", "queries", TEST_FILE))
    commands = {"fit": measured("scriptgraph", "fit", TRAIN_FILE, "--out", folder / "model")}
    commands["predict"] = measured(
        "scriptgraph", "predict", folder / "model", folder / "queries", out=folder / "answers"
    )
    show("Whole commands", commands)
    show("Their accuracy", {"default": score("predictions", TEST_FILE, folder / "answers")})


if __name__ == "__main__":
    if "whole" in sys.argv[1:]:
        with TemporaryDirectory() as scratch:
            whole(Path(scratch))
    else:
        some = paths("crosstask.train")[::6]
        for name in sys.argv[1:] or ("training", "decoding"):
            {"training": training, "decoding": decoding}[name](some)
