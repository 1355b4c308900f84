"""`python -m training.fit_writer` fits the writer's adapter to `data/drafts`, in about 20 minutes on one core.

It takes each file once, and then all of them together while the rate of learning falls to zero. It resumes after the
last whole pass. An argument stops it after so many passes.
"""

import gzip
import json
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random

import torch
from more_itertools import chunked
from safetensors.torch import save_file
from transformers import AutoTokenizer, T5ForConditionalGeneration

from benchmarks.common import DATA, WORK, json_lines
from scriptgraph.networks.writer import ADAPTER, BASE, MARKS, NOTHING, REVISION, SEPARATOR, WINDOW_WORDS, prompt
from scriptgraph.storage.hub import fetch

LESSONS = Path(__file__).with_name("data") / "drafts"
CHECKPOINT = WORK / "writer.pt"
LINE_WORDS = 10  # a label names the line in which its verb is said
RANK = 8
BATCH = 8
LEARNING_RATE = 1.2e-3
WARM_UP_STEPS = 10
UNTITLED = 0.12  # the share of lessons that are shown without their title
# Leaving the lowest layers alone saves a sixth of the time.
ADAPTED = re.compile(r"encoder\.block\.(?![0-3]\.)|decoder\.block\.")


@dataclass(frozen=True)
class Lesson:
    title: str
    words: list[str]
    items: list[tuple[int, str]]  # each with its line, and marked as the writer marks it


@cache
def transcripts(source: str) -> dict[str, list[str]]:
    """The words of each video in one file of the evaluation data."""
    if source == "sentence_kinds":
        rows = json_lines("sentence_kinds.jsonl")
    else:
        with gzip.open(DATA / f"transcripts/{source}.jsonl.gz", "rt") as file:
            rows = list(map(json.loads, file))
    return {row["video_id"]: " ".join(row.get("lines") or [cue[2] for cue in row["cues"]]).split() for row in rows}


def read_lessons(path: Path) -> Iterator[Lesson]:
    for block in path.read_text().split("\n\n"):
        title, narration, *labels = block.splitlines()
        words = narration.split()[1:]
        if narration.startswith("="):
            source, video, first, stop = words
            words = transcripts(source)[video][int(first) : int(stop)]
        items = []
        for line, text in (label.split(" ", 1) for label in labels):
            mark = {"!": MARKS["caution"], "+": MARKS["need"]}.get(text[0], "")
            items.append((int(line), mark + text.lstrip("!+")))
        yield Lesson(title.removeprefix("# "), words, items)


def examples(lesson: Lesson, random: Random) -> Iterator[tuple[str, str]]:
    """Its windows, which begin at other lines in each pass, each with what should be written."""
    title = "" if random.random() < UNTITLED else lesson.title
    offset = random.randrange(0, WINDOW_WORDS, LINE_WORDS)
    starts = {0, *range(offset, len(lesson.words), WINDOW_WORDS)}
    for start in sorted(starts - {LINE_WORDS}):
        own = [text for line, text in lesson.items if start <= line * LINE_WORDS < start + WINDOW_WORDS]
        own.sort(key=lambda text: text.startswith(MARKS["need"]))
        yield prompt(title, lesson.words, start), SEPARATOR.join(own) or NOTHING


def batches(files: Sequence[Path], random: Random) -> list[list[tuple[str, str]]]:
    """Each holds examples of about one length, so that little time goes to padding."""
    found = [example for file in files for lesson in read_lessons(file) for example in examples(lesson, random)]
    random.shuffle(found)
    pools = (sorted(pool, key=lambda pair: len(pair[0]) + 2 * len(pair[1])) for pool in chunked(found, 8 * BATCH))
    made = [batch for pool in pools for batch in chunked(pool, BATCH)]
    random.shuffle(made)
    return made


def add_adapter(model: torch.nn.Module) -> dict[str, torch.nn.Parameter]:
    """Each adapted layer computes (weight + up @ down) x."""
    adapter = {}
    for name, layer in model.named_modules():
        if isinstance(layer, torch.nn.Linear) and ADAPTED.match(name):
            down = torch.nn.Parameter(torch.randn(RANK, layer.in_features) / layer.in_features**0.5)
            up = torch.nn.Parameter(torch.zeros(layer.out_features, RANK))
            layer.register_forward_hook(
                lambda _, given, out, down=down, up=up: out + given[0] @ down.T.to(out.dtype) @ up.T.to(out.dtype)
            )
            adapter |= {f"{name}.down": down, f"{name}.up": up}
    return adapter


def fit_writer(most_passes: int | None = None) -> None:
    torch.manual_seed(0)
    base = fetch(BASE, REVISION, by_choice=False).folder
    tokenizer = AutoTokenizer.from_pretrained(base)
    model = T5ForConditionalGeneration.from_pretrained(base, dtype=torch.bfloat16).requires_grad_(False).eval()
    for layer in list(model.modules()):
        if hasattr(layer, "act"):
            layer.act = torch.nn.GELU("tanh")  # the same function, in one operation
    adapter = add_adapter(model)
    optimizer = torch.optim.AdamW(adapter.values(), betas=(0.9, 0.98), fused=True)
    done = 0
    if CHECKPOINT.exists():
        done, weights, state = torch.load(CHECKPOINT)
        optimizer.load_state_dict(state)
        for name, weight in weights.items():
            adapter[name].data.copy_(weight)

    files = sorted(LESSONS.glob("*.txt"))
    passes = [*([file] for file in files), [*files, files[-1]]]  # the last file is small, and most like a workplace
    for number in range(done, most_passes or len(passes)):
        own = batches(passes[number], Random(number))
        losses = []
        for step, batch in enumerate(own):
            rising = min((step + 1) / WARM_UP_STEPS, 1)
            falling = 1 - step / len(own) if number == len(files) else 1
            optimizer.param_groups[0]["lr"] = LEARNING_RATE * rising * falling
            prompts, targets = map(list, zip(*batch))
            given = tokenizer(prompts, text_target=targets, padding=True, return_tensors="pt")
            wanted = given["labels"] != tokenizer.pad_token_id
            logits = model(**given, use_cache=False).logits[wanted].float()
            # Summed, so that a batch of short targets does not teach the writer to say nothing.
            loss = torch.nn.functional.cross_entropy(logits, given["labels"][wanted], reduction="sum")
            (loss / 1000).backward()
            torch.nn.utils.clip_grad_norm_(adapter.values(), 1)
            optimizer.step()
            optimizer.zero_grad()
            losses.append((loss.item(), len(logits)))
            if len(losses) == 20:
                total, tokens = map(sum, zip(*losses))
                print(f"pass {number + 1}, batch {step + 1} of {len(own)}: loss {total / tokens:.3f}", flush=True)
                losses.clear()
        WORK.mkdir(parents=True, exist_ok=True)
        torch.save((number + 1, adapter, optimizer.state_dict()), CHECKPOINT)
        save_file({name: weight.detach().half() for name, weight in adapter.items()}, ADAPTER)


if __name__ == "__main__":
    fit_writer(*map(int, sys.argv[1:]))
