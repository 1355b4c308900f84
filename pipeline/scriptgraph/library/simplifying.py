"""Shortening steps with a seq2seq model, and refusing the rewrites that change the meaning."""

from collections.abc import Sequence

from scriptgraph.core.hub import best_device, fetch, quieten_transformers
from scriptgraph.core.progress import progress
from scriptgraph.core.wording import stems, words
from scriptgraph.library.cleaning import clean

_BATCH = 16
_SHORT = 8  # words; such a step is left alone
_MEANING = {"not", "no", "never", "without", "t", "off", "on", "up", "down", "out"}


def keeps_meaning(original: str, rewrite: str) -> bool:
    """A rewrite may only leave words out, and not the verb, its object or a negation.

    Cosine is no guard: broken rewrites score as high as good ones.
    """
    before, after = words(original), words(rewrite)
    remaining = iter(before)
    in_order = all(word in remaining for word in after)
    opening = stems(" ".join(before[:4]))
    ends_well = bool(after) and bool(stems(after[-1]))
    return (
        in_order
        and ends_well
        and opening <= stems(rewrite)
        and _MEANING & set(before) <= set(after)
        and len(after) < len(before)
    )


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
    for first in progress(range(0, len(long), _BATCH), "simplifying"):
        batch = long[first : first + _BATCH]
        prompts = tokenizer(
            [f"Write a shorter version of this instruction: {step}." for step in batch],
            padding=True,
            return_tensors="pt",
        )
        outputs = model.generate(**prompts.to(model.device), max_new_tokens=48, do_sample=False)
        for step, rewrite in zip(batch, map(clean, tokenizer.batch_decode(outputs, skip_special_tokens=True))):
            if keeps_meaning(step, rewrite):
                rewrites[step] = rewrite
    return rewrites
