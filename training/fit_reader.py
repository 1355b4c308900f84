"""Training the reader's network.

One trunk learns from the lessons that nothing is scored on. It then goes on, for each fold without that fold's lessons,
and once with all of them for the weights that are shipped.
"""

from collections.abc import Sequence
from pathlib import Path
from random import Random

import torch
from safetensors.torch import load_file
from torch.nn.utils.rnn import pad_sequence

from benchmarks.common import WORK
from scriptgraph.networks.heads import Head
from scriptgraph.progress import progress
from scriptgraph.reader.network import Network
from scriptgraph.reader.pairs import BASE, REVISION, PairTokenizer
from scriptgraph.storage.hub import fetch
from training.examples import Drill, Example

TRUNK = WORK / "reader/trunk.safetensors"
# examples; batches
_BATCH = 24
_SORTED_AT_ONCE = 40
_TRUNK_PASSES = 2
_TRUNK_RATE = 1e-4
# the last is a share of the trunk's lessons, in each pass
_BRANCH_PASSES = 2
_BRANCH_RATE = 6e-5
_REPLAYED = 0.12
Batch = tuple[torch.Tensor, torch.Tensor, torch.Tensor]  # ids, sides, verdicts


def _batches(examples: list[Example], random: Random) -> list[Batch]:
    """Of like length, so that little is padding."""
    tokenize = PairTokenizer(fetch(BASE, REVISION).folder)
    rows = [(*tokenize(one.words, one.step, one.voice)[0], one.verdict) for one in examples]
    random.shuffle(rows)
    batches = []
    for first in range(0, len(rows), _BATCH * _SORTED_AT_ONCE):
        some = sorted(rows[first : first + _BATCH * _SORTED_AT_ONCE], key=lambda row: len(row[0]))
        for start in range(0, len(some), _BATCH):
            ids, sides, verdicts = zip(*some[start : start + _BATCH])
            padded_ids, padded_sides = (pad_sequence(list(map(torch.tensor, part)), True) for part in (ids, sides))
            batches.append((padded_ids, padded_sides, torch.tensor(verdicts)))
    random.shuffle(batches)
    return batches


def _train(passes: Sequence[Sequence[Drill]], skim: Head, rate: float, start: Path | None, out: Path) -> None:
    torch.manual_seed(0)
    random = Random(rate)
    batches = []
    for drills in passes:
        batches += _batches([example for drill in drills for example in drill.examples(skim, random)], random)
    network = Network(fetch(BASE, REVISION).folder, start)
    trained = [part for part in network.parameters() if part.requires_grad]
    optimiser = torch.optim.AdamW(trained, rate, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda done: min((done + 1) / 50, 1 - done / len(batches)))
    has_bfloat16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))  # then it halves the time
    for ids, sides, verdicts in progress(batches, out.stem):
        with torch.autocast("cpu", torch.bfloat16, enabled=has_bfloat16):
            loss = torch.nn.functional.cross_entropy(network(ids, sides), verdicts, label_smoothing=0.01)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(trained, 1.0)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
    if start:  # Halfway back is better on other tasks than either end, since a branch learns its few tasks by heart.
        for name, before in load_file(start).items():
            network.get_parameter(name).data.lerp_(before.float(), 0.5)
    out.parent.mkdir(parents=True, exist_ok=True)
    network.save(out)


def fit_trunk(drills: Sequence[Drill], skim: Head) -> None:
    _train([[drill for drill in drills if drill.lesson.fold is None]] * _TRUNK_PASSES, skim, _TRUNK_RATE, None, TRUNK)


def fit_branch(drills: Sequence[Drill], skim: Head, left_out: int | None, out: Path) -> None:
    old = [drill for drill in drills if drill.lesson.fold is None]
    new = [drill for drill in drills if drill.lesson.fold not in (None, left_out)]
    passes = [new + Random(number).sample(old, int(_REPLAYED * len(old))) for number in range(_BRANCH_PASSES)]
    _train(passes, skim, _BRANCH_RATE, TRUNK, out)
