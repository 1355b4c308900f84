"""Training the reader's network, in one run that goes on from its last checkpoint."""

from collections.abc import Sequence
from random import Random

import torch
from more_itertools import chunked
from safetensors.torch import load_file, save_file
from torch.nn.utils.rnn import pad_sequence

from benchmarks.common import WORK
from scriptgraph.networks.heads import Head
from scriptgraph.progress import progress
from scriptgraph.reader.interface import KINDS
from scriptgraph.reader.network import Network
from scriptgraph.reader.pairs import (
    BASE,
    DENIES,
    NAMES,
    NEITHER,
    OUTPUTS,
    REVISION,
    SAYS,
    WEIGHTS,
    WRONG,
    PairTokenizer,
)
from scriptgraph.storage.hub import fetch
from training.examples import Drill, Example

CHECKPOINT = WORK / "reader/checkpoint.pt"
_FROZEN_LAYERS = 4  # of twelve, which saves a fifth of the time
# For each pass, the learning rate at its start and at its end, and the share of its batches that it takes
_PASSES = ((1e-4, 7e-5, 1.0), (7e-5, 4e-5, 1.0), (4e-5, 0.0, 0.4))
_OUTPUT_RATE_FACTOR = 10  # the output layer is new
_WARM_UP_BATCHES = 60
_BATCH = 32
_BATCHES_A_CHECKPOINT = 200
Batch = tuple[torch.Tensor, torch.Tensor]  # ids [pairs, tokens], and which outputs are right [pairs, outputs]


def _right_outputs(example: Example) -> list[bool]:
    """In a group of which nothing is known, every output is right."""
    right = [not example.verdicts or verdict in example.verdicts for verdict in range(OUTPUTS["verdict"].stop)]
    return right + [example.kinds.get(kind, value) == value for kind, values in KINDS.items() for value in values]


def _batches(examples: list[Example], random: Random) -> list[Batch]:
    """Of like length, so that little is padding."""
    tokenize = PairTokenizer(fetch(BASE, REVISION).folder)
    pieces = ((tokenize(one.words, one.step, one.voice), _right_outputs(one)) for one in examples)
    rows = [(torch.tensor(ids[0]), right) for ids, right in pieces if len(ids) == 1]
    rows.sort(key=lambda row: len(row[0]) + 4 * random.random())
    batches = [
        (pad_sequence([ids for ids, _ in some], batch_first=True), torch.tensor([right for _, right in some]))
        for some in chunked(rows, _BATCH)
    ]
    random.shuffle(batches)
    return batches


def _untrained() -> Network:
    """Its verdicts start as the base model's contradiction, entailment and neutrality."""
    base = fetch(BASE, REVISION).folder
    network = Network(base)
    stored = load_file(base / "model.safetensors")
    for name, part in network.model.classifier.named_parameters():
        contradiction, entailment, neutral = stored[f"classifier.{name}"]
        part[SAYS] = entailment
        part[[DENIES, WRONG]] = contradiction / 2
        part[NEITHER] = (neutral + contradiction) / 2
        part[NAMES] = neutral / 2
    for part in (network.model.deberta.encoder.layer[_FROZEN_LAYERS:], network.model.pooler, network.model.classifier):
        part.requires_grad_(True)
    return network


def _loss(logits: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    """Summed over the groups: minus the log chance of a right output."""
    of_right = logits.masked_fill(~right, -1e4)
    losses = [logits[:, group].logsumexp(dim=1) - of_right[:, group].logsumexp(dim=1) for group in OUTPUTS.values()]
    return torch.stack(losses).sum(dim=0).mean()


def _write_changes(trained: dict[str, torch.nn.Parameter]) -> None:
    """Each tensor's difference from the base's is small and even, so 8 bits hold it well."""
    base = Network(fetch(BASE, REVISION).folder)
    stored = {}
    for name, part in trained.items():
        change = part.detach() - base.get_parameter(name)
        scale = change.abs().max() / 127 + 1e-12
        stored[name] = (change / scale).round().to(torch.int8)
        stored[f"{name}.scale"] = scale
    save_file(stored, WEIGHTS)


def fit_reader(drills: Sequence[Drill], skim: Head) -> None:
    """Write the reader's weights. Delete `CHECKPOINT` to start afresh."""
    network = _untrained()
    trained = {name: part for name, part in network.named_parameters() if part.requires_grad}
    *body, output_weight, output_bias = trained.values()
    optimiser = torch.optim.AdamW([{"params": body}, {"params": [output_weight, output_bias]}], fused=True)
    reached = (0, 0)  # the pass and the batch that come next
    if CHECKPOINT.exists():
        reached, weights, moments = torch.load(CHECKPOINT)
        network.load_state_dict(weights, strict=False)
        optimiser.load_state_dict(moments)

    def save(place: tuple[int, int]) -> None:
        CHECKPOINT.parent.mkdir(parents=True, exist_ok=True)
        torch.save((place, trained, optimiser.state_dict()), CHECKPOINT.with_suffix(".new"))
        CHECKPOINT.with_suffix(".new").replace(CHECKPOINT)

    idle = [text for drill in drills for text in drill.idle_talk()]
    has_bfloat16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))  # then it halves the time
    for number in range(reached[0], len(_PASSES)):
        random = Random(number)
        batches = _batches([example for drill in drills for example in drill.examples(skim, idle, random)], random)
        first_rate, last_rate, share = _PASSES[number]
        batches = batches[: int(share * len(batches))]
        for at in progress(range(reached[1] if number == reached[0] else 0, len(batches)), f"pass {number + 1}"):
            rate = first_rate + (last_rate - first_rate) * at / len(batches)
            rate *= 1 if number else min((at + 1) / _WARM_UP_BATCHES, 1)
            optimiser.param_groups[0]["lr"] = rate
            optimiser.param_groups[1]["lr"] = rate * _OUTPUT_RATE_FACTOR
            ids, right = batches[at]
            with torch.autocast("cpu", torch.bfloat16, enabled=has_bfloat16):
                logits = network(ids)
            loss = _loss(logits.float(), right)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(trained.values(), 1.0)
            optimiser.step()
            optimiser.zero_grad()
            if (at + 1) % _BATCHES_A_CHECKPOINT == 0:
                save((number, at + 1))
        save((number + 1, 0))
    _write_changes(trained)
