"""The writer: Flan-T5 with a low-rank adapter, which turns a stretch of narration into written instructions.

`python -m training.fit_writer` fits the adapter. CTranslate2 runs the two merged, in 8 bits and without torch.
"""

import threading
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, Literal

from tokenizers import Tokenizer

from scriptgraph.compute import cores, device_setting, open_in_ctranslate2
from scriptgraph.storage.cache import Cache, digest_files
from scriptgraph.storage.hub import converted, fetch, prepare_transformers
from scriptgraph.storage.versions import result_key

BASE = "google/flan-t5-base"
REVISION = "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2"
ADAPTER = Path(__file__).with_name("writer.safetensors")
# It writes about one window of words at a time, and reads some words on either side.
WINDOW_WORDS = 40
WORDS_BEFORE = 20
WORDS_AFTER = 15

Kind = Literal["step", "caution", "need"]
# It writes `Sand the board; Caution: Don't press; Need: sandpaper`, or `None`.
MARKS: dict[Kind, str] = {"caution": "Caution: ", "need": "Need: ", "step": ""}
SEPARATOR = "; "
NOTHING = "None"

_DECODING = {"beam_size": 4, "num_hypotheses": 4, "length_penalty": 0, "max_decoding_length": 96, "max_batch_size": 16}
# Its likeliest answer stops early and misses steps, so each token adds this to an answer's log probability.
_TOKEN_REWARD = 0.45
_loading = threading.Lock()


def prompt(title: str, words: Sequence[str], start: int) -> str:
    """What the writer reads for the window that begins at `words[start]`. The `title` may be empty."""
    stop = start + WINDOW_WORDS
    before = words[max(start - WORDS_BEFORE, 0) : start]
    return " ".join([f"{title}:", *before, "[", *words[start:stop], "]", *words[stop : stop + WORDS_AFTER]])


def _convert(base: Path, folder: Path) -> None:
    prepare_transformers()
    from ctranslate2.converters import TransformersConverter
    from safetensors.torch import load_file

    class Merging(TransformersConverter):
        def load_model(self, *arguments: Any, **options: Any) -> Any:
            model = super().load_model(*arguments, **options).requires_grad_(False)
            adapter = load_file(ADAPTER)
            for name, layer in model.named_modules():
                if f"{name}.up" in adapter:
                    layer.weight += adapter[f"{name}.up"].float() @ adapter[f"{name}.down"].float()
            return model

    Merging(str(base), load_as_float16=True).convert(str(folder), quantization="int8_float32")


def _opened(folder: Path, device: str) -> Any:
    from ctranslate2 import Translator

    translator = Translator(str(folder), device, compute_type="auto", intra_threads=1, inter_threads=cores())
    translator.translate_batch([["</s>"]], max_decoding_length=1)
    return translator


@cache
def _loaded(device: str) -> tuple[Any, Tokenizer]:
    base = fetch(BASE, REVISION, by_choice=False).folder
    folder = converted("the writer", f"writer-{digest_files(ADAPTER)}", partial(_convert, base))
    translator = open_in_ctranslate2("The writer", device, partial(_opened, folder))
    return translator, Tokenizer.from_file(str(base / "tokenizer.json"))


def _parsed(item: str) -> tuple[Kind, str]:
    kind = next(kind for kind, mark in MARKS.items() if item.startswith(mark))
    return kind, item.replace(MARKS[kind], "")  # it may stammer a mark


def _generated(prompts: Sequence[str]) -> list[bytes]:
    if not prompts:
        return []
    with _loading:
        translator, tokenizer = _loaded(device_setting())
    given = [tokenizer.encode(text).tokens for text in prompts]
    texts = []
    for result in translator.translate_batch(given, return_scores=True, **_DECODING):
        _, tokens = max(zip(result.scores, result.hypotheses), key=lambda one: one[0] + _TOKEN_REWARD * len(one[1]))
        texts.append(tokenizer.decoder.decode(tokens).encode())
    return texts


def write(prompts: Sequence[str], cache: Cache) -> list[list[tuple[Kind, str]]]:
    """For each prompt, the steps, cautions and needs that begin in its window."""
    texts = cache.map([result_key("reading", _DECODING, text) for text in prompts], prompts, _generated)
    return [[_parsed(item) for item in text.decode().split(SEPARATOR) if item != NOTHING] for text in texts]
