"""Shortening steps with a seq2seq model, and refusing the rewrites that change the meaning."""

from collections.abc import Sequence

from more_itertools import chunked

from scriptgraph.compute import best_device
from scriptgraph.files.hub import fetch, quieten_transformers
from scriptgraph.progress import progress
from scriptgraph.text.instructions import clean, keeps_meaning
from scriptgraph.text.words import words

_BATCH = 16
_SHORT = 8  # words; such a step is left alone


def simplify(steps: Sequence[str], model_name: str) -> dict[str, str]:
    """The accepted rewrites, by original."""
    long = sorted({step for step in steps if len(words(step)) > _SHORT}, key=lambda step: (len(step), step))
    if not long:
        return {}
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    quieten_transformers()
    folder = fetch(model_name).folder
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = AutoModelForSeq2SeqLM.from_pretrained(folder).to(best_device())
    rewrites = {}
    for batch in progress(list(chunked(long, _BATCH)), "simplifying"):
        requests = [f"Write a shorter version of this instruction: {step}." for step in batch]
        prompts = tokenizer(requests, padding=True, return_tensors="pt")
        outputs = model.generate(**prompts.to(model.device), max_new_tokens=48, do_sample=False)
        for step, rewrite in zip(batch, map(clean, tokenizer.batch_decode(outputs, skip_special_tokens=True))):
            if keeps_meaning(step, rewrite):
                rewrites[step] = rewrite
    return rewrites
