"""Fitting what tells a remark's meaning: on the synthetic conversations, and on half of the cooks' reports."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random

import numpy as np
import torch
from more_itertools import chunked
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from benchmarks.common import json_lines
from benchmarks.regression import logistic
from scriptgraph.progress import progress
from scriptgraph.reader.manner import Manner
from scriptgraph.reader.remarks import (
    ENCODER,
    KINDS,
    Heads,
    Reading,
    Situation,
    kind_features,
    read_remark,
    step_features,
)
from scriptgraph.reader.trained import TrainedReader
from scriptgraph.storage.hub import fetch
from training.conversations import read_turns
from training.lessons import fold_of_recipe

_PASSES = 5
_BATCH = 24
_RATE = 2e-4
_DROPOUT = 0.15
_UNKNOWN = -100


@dataclass(frozen=True)
class Example:
    reading: Reading
    kinds: dict[str, str]  # those that are known
    steps: Sequence[int] = ()  # that it names
    situation: Situation | None = None


@cache
def reading_of(words: str, steps: tuple[str, ...]) -> Reading:
    return read_remark(words, steps, TrainedReader())


def _of_conversations(files: Sequence[Path]) -> list[Example]:
    examples = []
    for turn in (turn for file in files for turn in read_turns(file)):
        kinds = {"act": turn.act, "question": turn.question}
        kinds |= {} if turn.named is None else {"named": KINDS["named"][min(len(turn.named), 2)]}
        reading = reading_of(turn.words, tuple(step.text for step in turn.rules.graph.steps))
        examples.append(Example(reading, kinds, turn.named or (), turn.tracker()._situation()))
    return examples


def _of_reports() -> list[Example]:
    examples = []
    for turn in json_lines("progress_reports.jsonl"):
        if fold_of_recipe(turn["task"]) is None:
            reading = reading_of(turn["said"], tuple(turn["steps"]))
            is_done = turn["done"] is not None
            kinds = {"act": "done", "named": "one"} if is_done else {"act": "none"}
            examples.append(Example(reading, kinds, [turn["done"]] * is_done))
    return examples


def _fit_kinds(examples: Sequence[Example]) -> tuple[Manner, Heads]:
    torch.manual_seed(0)
    network = Manner(fetch(ENCODER.model, ENCODER.revision).folder)
    random = Random(0)
    with torch.no_grad():  # the lower half is frozen, so it runs once
        lower = [network.lower(torch.tensor([one.reading.tokens]))[0] for one in examples]
    best = torch.tensor(
        np.array([kind_features(one.reading, one.situation or Situation()) for one in examples]), dtype=torch.float32
    )
    true = {
        kind: torch.tensor([names.index(one.kinds[kind]) if kind in one.kinds else _UNKNOWN for one in examples])
        for kind, names in KINDS.items()
    }
    heads = {
        kind: torch.zeros(lower[0].shape[1] + best.shape[1], len(names), requires_grad=True)
        for kind, names in KINDS.items()
    }
    batches = []
    for _ in range(_PASSES):
        alike = list(chunked(sorted(range(len(lower)), key=lambda at: len(lower[at]) + 6 * random.random()), _BATCH))
        batches += random.sample(alike, len(alike))
    tuned = list(network.bert.encoder.layer[network.frozen_layers :].parameters())
    groups = [{"params": tuned}, {"params": list(heads.values()), "lr": 10 * _RATE}]
    optimiser = torch.optim.AdamW(groups, _RATE, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda done: min((done + 1) / 30, 1 - done / len(batches)))
    for batch in progress(batches, "remarks"):
        states = pad_sequence([lower[at] for at in batch], True)
        rows = torch.cat([network.upper(functional.dropout(states, _DROPOUT), states.any(dim=-1)), best[batch]], dim=1)
        losses = (
            functional.cross_entropy(rows @ heads[kind], true[kind][batch], reduction="sum", label_smoothing=0.02)
            for kind in KINDS
        )
        (sum(losses) / _BATCH).backward()
        torch.nn.utils.clip_grad_norm_(tuned, 1.0)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
    return network, {kind: weights.detach().numpy() for kind, weights in heads.items()}


def _fit_step(examples: Sequence[Example]) -> np.ndarray:
    """Each also counts without its situation, as `scriptgraph match` has it."""
    rows = []
    true = []
    for one in (one for one in examples if one.steps):
        for situation in filter(None, (one.situation, Situation())):
            rows.append(step_features(one.reading, one.kinds["act"], situation))
            true.append(np.isin(range(len(rows[-1])), one.steps))
    return logistic(np.concatenate(rows), np.concatenate(true), 2.0)


def fit_remarks(files: Sequence[Path]) -> tuple[Manner, Heads]:
    examples = [*_of_conversations(files), *_of_reports()]
    network, heads = _fit_kinds(examples)
    return network, heads | {"step": _fit_step(examples)}
