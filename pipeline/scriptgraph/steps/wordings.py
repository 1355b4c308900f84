"""The wordings of steps: shortening them, and telling which of them are one step."""

from collections.abc import Sequence

from more_itertools import chunked
from rapidfuzz.distance import Levenshtein

from scriptgraph.compute import working_device
from scriptgraph.networks.encoder import Embed
from scriptgraph.params import LibraryParams
from scriptgraph.progress import progress
from scriptgraph.reader.trained import names_step
from scriptgraph.storage.hub import fetch, prepare_transformers
from scriptgraph.text.instructions import clean, keeps_meaning
from scriptgraph.text.words import stems, words

_WEIGHTS = (1, 1, 2)  # a substitution counts as a deletion and an insertion
_NEAREST = 3  # groups that a text is read against


def group_wordings(
    texts: Sequence[str], embed: Embed, params: LibraryParams, articles: Sequence[str] = ()
) -> list[list[int]]:
    """Spelling and cosines suggest pairs, and the reader decides.

    Groups are in order of first appearance. An author who lists two steps in one of the `articles` means two steps.
    """
    vectors = embed(texts)

    def belongs(later: int, group: list[int]) -> bool:
        if articles and any(articles[step] == articles[later] for step in group):
            return False
        first = texts[group[0]]
        second = texts[later]
        if Levenshtein.normalized_distance(first.lower(), second.lower(), weights=_WEIGHTS) >= params.edit_distance:
            adds_detail = stems(first) <= stems(second) or stems(second) <= stems(first)
            if not adds_detail and vectors[group[0]] @ vectors[later] < params.paraphrase_similarity:
                return False
        return words(first) == words(second) or (names_step(first, second) and names_step(second, first))

    groups: list[list[int]] = []
    for later, vector in enumerate(vectors):
        nearest = sorted(groups, key=lambda group: -round(float(vectors[group[0]] @ vector), 3))[:_NEAREST]
        if home := next((group for group in nearest if belongs(later, group)), None):
            home.append(later)
        else:
            groups.append([later])
    return groups


_BATCH = 16
_SHORT = 8  # words; such a step is left alone


def simplify(steps: Sequence[str], model_name: str) -> dict[str, str]:
    """A seq2seq model's rewrites that keep the meaning, by original."""
    long = sorted({step for step in steps if len(words(step)) > _SHORT}, key=lambda step: (len(step), step))
    if not long:
        return {}
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    prepare_transformers()
    folder = fetch(model_name).folder
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = AutoModelForSeq2SeqLM.from_pretrained(folder).to(working_device())
    rewrites = {}
    for batch in progress(list(chunked(long, _BATCH)), "simplifying"):
        requests = [f"Write a shorter version of this instruction: {step}." for step in batch]
        prompts = tokenizer(requests, padding=True, return_tensors="pt")
        outputs = model.generate(**prompts.to(model.device), max_new_tokens=48, do_sample=False)
        for step, rewrite in zip(batch, map(clean, tokenizer.batch_decode(outputs, skip_special_tokens=True))):
            if keeps_meaning(step, rewrite):
                rewrites[step] = rewrite
    return rewrites
