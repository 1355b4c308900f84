"""Each network on a GPU against its plain library, as ratios within this run.

The networks have the real shapes and random weights, and the data is synthetic, so nothing is downloaded.
With the argument `tiny`, all is small enough for a CPU. That shows only that each row runs.
"""

import sys
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import torch
import transformers
from more_itertools import chunked
from safetensors.torch import save_file
from sentence_transformers import CrossEncoder, SentenceTransformer
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors

from benchmarks.common import seconds, show
from benchmarks.generated import synthetic_tasks
from benchmarks.plain import load_network, plain_epoch
from benchmarks.speed import BEAMS, PACKED, generate
from scriptgraph.compute import working_device
from scriptgraph.networks import writer
from scriptgraph.networks.encoder import Encoder
from scriptgraph.networks.image_encoder import SIDE, encode_frames
from scriptgraph.params import load_params
from scriptgraph.prediction.bart.epochs import Run, make_trees, train_epoch
from scriptgraph.prediction.bart.network import Network
from scriptgraph.prediction.bart.scorer import Bart
from scriptgraph.prediction.search import beam_search
from scriptgraph.reader import network as reader
from scriptgraph.reader.interface import Voice
from scriptgraph.reader.pairs import PairTokenizer
from scriptgraph.storage.cache import Cache
from scriptgraph.storage.hub import fetch, prepare_transformers

TINY = "tiny" in sys.argv[1:]


def sized(real: int, tiny: int) -> int:
    return tiny if TINY else real


TASKS = synthetic_tasks(sized(3, 1), steps=sized(10, 4), paths=sized(64, 8))
TEXTS = sized(20_000, 20)
PAIRS = sized(10_000, 20)
PROMPTS = sized(64, 2)
FRAMES = sized(1_024, 2)
RUNS = sized(5, 1)
PAIRS_A_BATCH = 256  # these two are as ours has them on a GPU
FRAMES_A_BATCH = 128
WORDS = sorted({word for task in TASKS for step in task.steps for word in step.split()})
Row = dict[str, float]


def write_random(folder: Path, model: transformers.PreTrainedModel) -> str:
    """With a tokenizer of whole words, filled up to the size of the real one."""
    tokens = ["<s>", "</s>", "<unk>", ";", *WORDS]
    tokens.insert(model.config.pad_token_id, "<pad>")
    tokens += map(str, range(model.config.vocab_size - len(tokens)))
    tokenizer = Tokenizer(models.WordLevel({token: number for number, token in enumerate(tokens)}, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.decoder = decoders.WordPiece()
    tokenizer.post_processor = processors.BertProcessing(("</s>", tokens.index("</s>")), ("<s>", tokens.index("<s>")))
    marks = {"pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **marks).save_pretrained(folder)
    model.save_pretrained(folder)
    return str(folder)


def sentences(count: int, shortest: int, longest: int) -> list[str]:
    random = Random(0)
    return [" ".join(random.choices(WORDS, k=random.randint(shortest, longest))) for _ in range(count)]


def bart_base() -> transformers.PreTrainedModel:
    sizes = {"layers": sized(6, 1), "attention_heads": 12, "ffn_dim": sized(3072, 48)}
    halves = {f"{half}_{name}": size for half in ("encoder", "decoder") for name, size in sizes.items()}
    return transformers.BartForConditionalGeneration(transformers.BartConfig(d_model=sized(768, 24), **halves))


def minilm() -> transformers.PreTrainedModel:
    config = transformers.BertConfig(hidden_size=sized(384, 24), num_hidden_layers=sized(6, 1), intermediate_size=1536)
    return transformers.BertModel(config)


def deberta_xsmall() -> transformers.PreTrainedModel:
    config = transformers.DebertaV2Config(
        vocab_size=sized(128_100, 1_000),
        hidden_size=384,
        pooler_hidden_size=384,
        num_hidden_layers=sized(12, 2),
        num_attention_heads=6,
        intermediate_size=1536,
        relative_attention=True,
        position_biased_input=False,
        position_buckets=256,
        pos_att_type=["p2c", "c2p"],
        norm_rel_ebd="layer_norm",
        share_att_key=True,
    )
    return transformers.DebertaV2ForSequenceClassification(config)


def flan_t5_base() -> transformers.PreTrainedModel:
    config = transformers.T5Config(
        d_model=sized(768, 24),
        d_kv=sized(64, 2),
        d_ff=sized(2048, 48),
        num_layers=sized(12, 1),
        num_heads=12,
        feed_forward_proj="gated-gelu",
        tie_word_embeddings=False,
        decoder_start_token_id=0,
        eos_token_id=2,
    )
    return transformers.T5ForConditionalGeneration(config)


def dinov2_small() -> transformers.PreTrainedModel:
    sizes = {"hidden_size": sized(384, 24), "num_hidden_layers": sized(12, 1), "num_attention_heads": 6}
    return transformers.Dinov2Model(transformers.Dinov2Config(image_size=518, patch_size=14, **sizes))


def compared(plain: Callable[[int], object], ours: Callable[[int], object]) -> Row:
    """The sides take turns, and are given the turn's number. The first turn warms up, and the rest give a median."""

    def finished(work: Callable[[int], object], turn: int) -> None:
        work(turn)
        if working_device() != "cpu":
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
    texts = sentences(TEXTS, 5, 40)
    plain = SentenceTransformer(folder)
    ours = Encoder(load_params(None, {"encoder.model": folder}).encoder)
    return compared(lambda _: plain.encode(texts), lambda _: ours(texts))


def reading(folder: str) -> Row:
    """Both sides tokenize the pairs, and run one network in fp32."""
    pairs = list(zip(sentences(PAIRS, 20, 40), sentences(PAIRS, 2, 8)))
    claims = [(words, f"you should {step}") for words, step in pairs]
    plain = CrossEncoder(folder)
    ours = reader.Network(Path(folder)).to(working_device())
    tokenize = PairTokenizer(Path(folder))

    def read(_: int) -> None:
        for batch in chunked(pairs, PAIRS_A_BATCH):
            ours.predict([row for pair in batch for row in tokenize(*pair, Voice.NARRATOR)])

    return compared(lambda _: plain.predict(claims, batch_size=PAIRS_A_BATCH), read)


def writing(folder: str) -> Row:
    """Random weights never stop, so both sides write the longest answers. Ours is in 8 bits, as it is in use."""
    prompts = sentences(PROMPTS, 60, 80)
    options = writer._DECODING
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    plain = transformers.T5ForConditionalGeneration.from_pretrained(folder).to(working_device())

    def by_generate(_: int) -> None:
        for batch in chunked(prompts, options["max_batch_size"]):
            given = tokenizer(batch, padding=True, return_token_type_ids=False, return_tensors="pt").to(plain.device)
            written = plain.generate(
                **given,
                num_beams=options["beam_size"],
                num_return_sequences=options["num_hypotheses"],
                length_penalty=options["length_penalty"],
                max_new_tokens=options["max_decoding_length"],
            )
            tokenizer.batch_decode(written)

    save_file({}, no_adapter := Path(folder).with_name("adapter.safetensors"))
    with patch.multiple(writer, BASE=folder, ADAPTER=no_adapter):
        return compared(by_generate, lambda _: writer.write(prompts, Cache()))


def looking(folder: Path) -> Row:
    dinov2_small().save_pretrained(folder)
    processor = transformers.BitImageProcessor(do_resize=False, do_center_crop=False)
    processor.save_pretrained(folder)
    frames = list(np.random.default_rng(0).integers(256, size=(FRAMES, SIDE, SIDE, 3), dtype=np.uint8))
    plain = transformers.AutoModel.from_pretrained(folder).to(working_device())
    ours = fetch(str(folder))

    @torch.inference_mode()
    def by_transformers(_: int) -> None:
        for batch in chunked(frames, FRAMES_A_BATCH):
            plain(**processor(batch, return_tensors="pt").to(plain.device)).pooler_output.cpu()

    return compared(by_transformers, lambda _: encode_frames(ours, frames))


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
        f"Reading {PAIRS:,} pairs": reading(write_random(scratch / "reader", deberta_xsmall())),
        f"Writing for {PROMPTS} windows": writing(write_random(scratch / "writer", flan_t5_base())),
        f"Encoding {FRAMES:,} frames": looking(scratch / "frames"),
    }
    card = torch.cuda.get_device_name() if working_device() == "cuda" else working_device()
    versions = ", ".join(f"{name} {version(name)}" for name in ("torch", "transformers", "sentence-transformers"))
    show(f"Seconds on {card}, with {versions}", rows)


if __name__ == "__main__":
    if working_device() == "cpu" and not TINY:
        sys.exit("torch finds no GPU. For a CPU, run `python -m benchmarks.speed`, or give the argument `tiny`.")
    # Conversions of random weights must not stay in the machine's cache.
    with TemporaryDirectory() as folder, patch("scriptgraph.storage.hub.machine_cache", lambda: Path(folder)):
        main(Path(folder))
