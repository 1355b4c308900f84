"""BART trained as transformers has it: a row for each path, in padded batches."""

from collections.abc import Sequence
from random import Random
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence

from scriptgraph.params import load_params
from scriptgraph.prediction.bart.epochs import Run, scheduled
from scriptgraph.prediction.bart.network import Network
from scriptgraph.prediction.bart.symbols import STOP
from scriptgraph.records import PathSet, Route
from scriptgraph.storage.hub import fetch

_BATCH = 8
_NO_LABEL = -100


def load_network(model: str, **changes: Any) -> Network:
    recipe = load_params(None, {"train.model": model, f"train.{model}": changes}).train.recipe
    assert recipe
    return Network(fetch(recipe.checkpoint).folder, recipe)


def _loss(network: Network, batch: Sequence[tuple[PathSet, Route]], random: Random) -> torch.Tensor:
    sources = []
    labels = []
    pad = network.bart.config.pad_token_id
    for task, path in batch:
        library = network.speller.spell(task.steps, random.sample(range(len(task.steps)), len(task.steps)))
        sources.append(network.tensor(library.source))
        labels.append(network.tensor([library.tokens[symbol] for symbol in (*library.write(path)[1:], STOP)]))
    source = pad_sequence(sources, True, pad)
    return network.bart(source, attention_mask=source != pad, labels=pad_sequence(labels, True, _NO_LABEL)).loss


def plain_epoch(network: Network, run: Run, tasks: Sequence[PathSet], epoch: int, epochs: int) -> None:
    """A batch holds one task's paths, so that its libraries need no padding."""
    random = Random(epoch)
    recipe = network.recipe
    pairs = [(task, path) for task in tasks for path in random.sample(task.paths, len(task.paths))]
    batches = [pairs[first : first + _BATCH] for first in range(0, len(pairs), _BATCH)]
    network.train()
    for update, batch in enumerate(random.sample(batches, len(batches)), epoch * len(batches)):
        rate = scheduled(update, epochs * len(batches), recipe.warmup_steps)
        run.optimizer.param_groups[0]["lr"] = recipe.learning_rate * rate
        _loss(network, batch, random).backward()
        torch.nn.utils.clip_grad_norm_(run.weights.values(), 1.0)
        run.optimizer.step()
        run.optimizer.zero_grad(set_to_none=False)
    network.eval()
