"""The training loop, and its state at the end of an epoch, which is kept in one safetensors file."""

import json
import math
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from random import Random

import numpy as np
import torch
from more_itertools import chunked
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from scriptgraph.prediction.bart.negatives import curriculum, negative
from scriptgraph.prediction.bart.network import Network
from scriptgraph.prediction.bart.prefix_trees import Packed, losses, pack
from scriptgraph.progress import log, progress
from scriptgraph.records import PathSet, Route
from scriptgraph.storage.disk import replacing, to_json

_CHECKPOINT_SECONDS = 60  # a checkpoint is over a gigabyte, so quick epochs share one
_SYMBOLS_A_TREE = 3_000  # attention is quadratic in this
_LONGEST_WARM_UP = 2 / 3  # of a run; the paper's 1,000 updates are a little less than this of its own


class Run:
    def __init__(self, network: Network) -> None:
        self.weights = {name: weight for name, weight in network.named_parameters() if weight.requires_grad}
        self.optimizer = torch.optim.AdamW(self.weights.values(), network.recipe.learning_rate, fused=True)
        self.kept: dict[str, Tensor] = {}  # the weights to end with
        self.history: list[dict[str, float]] = []  # a row an epoch

    def keep(self, share: float) -> None:
        """Move the kept weights this share of the way to the present ones."""
        for name, weight in self.weights.items():
            now = weight.detach().to("cpu", copy=True)
            self.kept[name] = self.kept.get(name, now).lerp_(now, share)

    def save(self, path: Path) -> None:
        groups = {"weights": self.weights, "kept": self.kept, **self.optimizer.state_dict()["state"]}
        tensors = {f"{group}/{name}": tensor for group, own in groups.items() for name, tensor in own.items()}
        with replacing(path) as partial:
            save_file(tensors, partial, {"history": to_json(self.history)})

    def resume(self, path: Path, network: Network) -> None:
        groups = defaultdict[str, dict[str, Tensor]](dict)
        try:
            with safe_open(path, "pt") as file:
                for key in file.offset_keys():
                    group, name = key.split("/")
                    groups[group][name] = file.get_tensor(key).clone()
                self.history = json.loads(file.metadata()["history"])
        except SafetensorError:
            log.warning("%s is damaged, so training starts again", path)
            return
        network.load_state_dict(groups.pop("weights"), strict=False)
        self.kept = groups.pop("kept", {})
        moments = {int(number): state for number, state in groups.items()}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})
        log.info("Resuming after epoch %d", len(self.history))


def _groups(network: Network, task: PathSet, random: Random) -> list[list[Route]]:
    paths = random.sample(task.paths, len(task.paths))
    spelled = network.speller.spell(task.steps, range(len(task.steps)))
    symbols = sum(len(spelled.write(path)) for path in paths)
    count = math.ceil(max(len(paths) / network.recipe.paths_per_tree, symbols / _SYMBOLS_A_TREE))
    return [paths[first::count] for first in range(min(count, len(paths)))]


def make_trees(
    network: Network, tasks: Sequence[PathSet], random: Random, chances: Sequence[float] = ()
) -> list[Packed]:
    """All the paths, in trees that each have a fresh shuffle of the library, and negatives if `chances` is given."""
    recipe = network.recipe
    trees = []
    for task in tasks:
        size = len(task.steps)
        observed = set(task.paths)
        for paths in _groups(network, task, random):
            contrasted = []
            if chances and recipe.path_loss and len(task.paths) > 1:
                # Positives that the tree holds already cost nothing.
                positives = paths[1:] + paths[:1] if len(paths) > 1 else [random.choice(task.paths)]
                drawn = (
                    negative(random.choice(paths), size, observed, chances, random) for _ in range(recipe.negatives)
                )
                contrasted = [positives, list(filter(None, drawn))]
            library = network.speller.spell(task.steps, random.sample(range(size), size))
            trees.append(pack(library, paths, recipe.normalise == "vocabulary", *contrasted))
    random.shuffle(trees)
    return trees


def _sizes(trees: Sequence[Packed]) -> np.ndarray:
    """What each of the two `losses` is summed over: symbols, and paths."""
    return np.sum([(tree.length, len(tree.anchors)) for tree in trees], axis=0)


def scheduled(update: int, updates: int, warmup_steps: int) -> float:
    """The share of the learning rate: a straight rise to 1, and a straight fall. A short run has a shorter rise."""
    rise = min(warmup_steps, int(updates * _LONGEST_WARM_UP))
    return min((update + 1) / (rise + 1), (updates - update) / (updates - rise))


def train_epoch(network: Network, run: Run, trees: Sequence[Packed], epoch: int, epochs: int) -> dict[str, float]:
    """One pass over the `trees`, at the learning rates of this `epoch`, counted from 0. Returns its mean losses."""
    recipe = network.recipe
    on_cpu = network.device == "cpu"
    size = recipe.batch if on_cpu else recipe.gpu_batch
    batches = list(chunked(trees, size))
    total = np.zeros(2)
    network.train()
    for number, batch in enumerate(progress(batches, f"epoch {epoch + 1}/{epochs}")):
        rate = scheduled(epoch * len(batches) + number, epochs * len(batches), recipe.warmup_steps)
        # Larger batches make fewer updates, so each goes further: by the square root, as suits Adam.
        run.optimizer.param_groups[0]["lr"] = recipe.learning_rate * rate * (size / recipe.batch) ** 0.5
        symbols, paths = _sizes(batch)
        for part in chunked(batch, 1 if on_cpu else size):  # padding only wastes a CPU's time
            entropy, contrast = losses(network, part)
            (entropy / symbols + recipe.path_loss * contrast / paths).backward()
            total += entropy.item(), contrast.item()
        torch.nn.utils.clip_grad_norm_(run.weights.values(), 1.0)
        run.optimizer.step()
        run.optimizer.zero_grad(set_to_none=False)  # allocating gradients anew is slow on a CPU
    network.eval()
    return dict(zip(("loss", "path_loss"), total / _sizes(trees)))


def _epochs_since_best(history: list[dict[str, float]]) -> int:
    scores = [row["validation_loss"] for row in history if "validation_loss" in row]
    return len(scores) - 1 - scores.index(min(scores)) if scores else 0


def train(
    network: Network, tasks: Sequence[PathSet], validation: Sequence[PathSet], epochs: int, seed: int, checkpoint: Path
) -> list[dict[str, float]]:
    """Train in place, going on from `checkpoint` if it exists. Returns the losses of each epoch.

    `validation` holds the paths that were set aside. The result is the mean of the last epochs' weights or, if it
    stops before those, the best on validation.
    """
    run = Run(network)
    if checkpoint.exists():
        run.resume(checkpoint, network)
    held_out = make_trees(network, validation, Random(seed))
    saved = time.monotonic()
    for epoch in range(len(run.history), epochs):
        if _epochs_since_best(run.history) >= network.recipe.patience:
            break
        began = time.monotonic()
        # Seeding each epoch by its number makes a resumed run the same as an unbroken one.
        random = Random(f"{seed} {epoch}")
        torch.manual_seed(random.getrandbits(63))
        row = train_epoch(network, run, make_trees(network, tasks, random, curriculum(epoch, epochs)), epoch, epochs)
        if held_out:
            with torch.no_grad():
                entropy = sum(losses(network, [tree])[0].item() for tree in held_out)
            row["validation_loss"] = entropy / _sizes(held_out)[0]
        run.history.append({"epoch": epoch + 1} | {name: round(value, 5) for name, value in row.items()})
        averaged = epoch + 1 - round(epochs * (1 - network.recipe.averaged_share))
        if averaged > 0 or (held_out and not _epochs_since_best(run.history)):
            run.keep(1 / max(averaged, 1))
        if epoch == 0 or time.monotonic() - saved > _CHECKPOINT_SECONDS:
            run.save(checkpoint)
            saved = time.monotonic()
        minutes = (time.monotonic() - began) * (epochs - epoch - 1) / 60
        figures = ", ".join(f"{name} {value:.3f}" for name, value in row.items())
        log.info("Epoch %d/%d: %s; up to %.1f min to go", epoch + 1, epochs, figures, minutes)
    network.load_state_dict(run.kept, strict=False)
    return run.history
