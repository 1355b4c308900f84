"""BART and the sentence encoder on a GPU against their plain libraries, as ratios within this run.

The networks have the real shapes and random weights, and the data is synthetic, so nothing is downloaded.
"""

import sys
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

import torch
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import BartConfig, BartForConditionalGeneration, BertConfig, BertModel, PreTrainedTokenizerFast

from benchmarks.common import seconds, show
from benchmarks.generated import synthetic_tasks
from benchmarks.plain import load_network, plain_epoch
from benchmarks.speed import BEAMS, PACKED, generate
from scriptgraph.compute import working_device
from scriptgraph.networks.encoder import Encoder
from scriptgraph.params import load_params
from scriptgraph.prediction.bart.epochs import Run, make_trees, train_epoch
from scriptgraph.prediction.bart.network import Network
from scriptgraph.prediction.bart.scorer import Bart
from scriptgraph.prediction.search import beam_search
from scriptgraph.storage.hub import prepare_transformers

TASKS = synthetic_tasks(3, steps=10, paths=64)
TEXTS = 20_000
RUNS = 5
WORDS = sorted({word for task in TASKS for step in task.steps for word in step.split()})
Row = dict[str, float]


def write_random(folder: Path, model: torch.nn.Module) -> str:
    """With a tokenizer of whole words, filled up to the size of the real one."""
    tokens = ["<s>", "<pad>", "</s>", "<unk>", ";", *WORDS]
    tokens += map(str, range(model.config.vocab_size - len(tokens)))
    tokenizer = Tokenizer(models.WordLevel({token: number for number, token in enumerate(tokens)}, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="<pad>").save_pretrained(folder)
    model.save_pretrained(folder)
    return str(folder)


def bart_base() -> BartForConditionalGeneration:
    sizes = {"layers": 6, "attention_heads": 12, "ffn_dim": 3072}
    halves = {f"{half}_{name}": size for half in ("encoder", "decoder") for name, size in sizes.items()}
    return BartForConditionalGeneration(BartConfig(d_model=768, **halves))


def minilm() -> BertModel:
    return BertModel(BertConfig(hidden_size=384, num_hidden_layers=6, intermediate_size=1536))


def compared(plain: Callable[[int], object], ours: Callable[[int], object]) -> Row:
    """The sides take turns, and are given the turn's number. The first turn warms up, and the rest give a median."""

    def finished(work: Callable[[int], object], turn: int) -> None:
        work(turn)
        torch.accelerator.synchronize()

    turns = [[seconds(finished, work, turn) for work in (plain, ours)] for turn in range(RUNS + 1)]
    theirs, mine = map(median, zip(*turns[1:]))
    return {"plain": theirs, "ours": mine, "times_faster": theirs / mine}


def training(network: Network, plain: Network) -> Row:
    """Each epoch has new trees, as in a real run, since a GPU may be slow on a shape that it has not seen."""
    run = Run(network)
    plain_run = Run(plain)
    return compared(
        lambda epoch: plain_epoch(plain, plain_run, TASKS, epoch, RUNS + 1),
        lambda epoch: train_epoch(network, run, make_trees(network, TASKS, Random(epoch)), epoch, RUNS + 1),
    )


def decoding(network: Network) -> Row:
    return compared(
        lambda _: [generate(network, task) for task in TASKS],
        lambda _: [beam_search(Bart(network).scorer(task), [()], BEAMS) for task in TASKS],
    )


def embedding(folder: str) -> Row:
    random = Random(0)
    texts = [" ".join(random.choices(WORDS, k=random.randint(5, 40))) for _ in range(TEXTS)]
    plain = SentenceTransformer(folder)
    ours = Encoder(load_params(None, {"encoder.model": folder}).encoder)
    return compared(lambda _: plain.encode(texts), lambda _: ours(texts))


def main(scratch: Path) -> None:
    prepare_transformers()
    torch.manual_seed(0)
    bart = write_random(scratch / "bart", bart_base())
    # As in `speed`, but quick to learn: untrained weights would end the beams after a step or two.
    same = PACKED | {"learning_rate": 1e-4, "warmup_steps": 20}
    plain, packed = (load_network("bart-paper", checkpoint=bart, **same) for _ in range(2))
    rows = {
        f"An epoch of {sum(len(task.paths) for task in TASKS)} paths": training(packed, plain),
        "The same, with the default recipe as ours": training(load_network("bart", checkpoint=bart), plain),
        f"{BEAMS} beams for {len(TASKS)} tasks": decoding(plain),
        f"Embedding {TEXTS:,} texts": embedding(write_random(scratch / "encoder", minilm())),
    }
    card = torch.cuda.get_device_name() if working_device() == "cuda" else working_device()
    versions = ", ".join(f"{name} {version(name)}" for name in ("torch", "transformers", "sentence-transformers"))
    show(f"Seconds on {card}, with {versions}", rows)


if __name__ == "__main__":
    if working_device() == "cpu":
        sys.exit("torch finds no GPU. For a CPU, run `python -m benchmarks.speed`.")
    with TemporaryDirectory() as folder:
        main(Path(folder))
