"""The wordings of steps: shortening them, and telling which of them are one step."""

from collections.abc import Sequence

from rapidfuzz.distance import Levenshtein

from scriptgraph.networks.encoder import Embed
from scriptgraph.networks.writer import WINDOW_WORDS, prompt, write
from scriptgraph.params import LibraryParams
from scriptgraph.reader.trained import names_step
from scriptgraph.storage.cache import Cache
from scriptgraph.text.instructions import keeps_meaning
from scriptgraph.text.words import stems, words

_SURE = 0.7  # a wrong merge loses a step, where a missed one only repeats it
_WEIGHTS = (1, 1, 2)  # a substitution counts as a deletion and an insertion


def merged_ids(texts: Sequence[str], articles: Sequence[str], embed: Embed, params: LibraryParams) -> list[int]:
    """For each text its step's id, in order of first appearance. Spelling and cosines suggest, and the reader decides.

    `articles` has each text's title. An author who lists two steps means two steps.
    """
    vectors = embed(texts)
    ids: list[int] = []

    def is_the_same(a: str, b: str, cosine: float) -> bool:
        is_spelled_alike = (
            Levenshtein.normalized_distance(a.lower(), b.lower(), weights=_WEIGHTS) < params.edit_distance
        )
        adds_detail = stems(a) <= stems(b) or stems(b) <= stems(a)
        is_alike = is_spelled_alike or adds_detail or cosine >= params.paraphrase_similarity
        return words(a) == words(b) or (is_alike and names_step(a, b, _SURE) and names_step(b, a, _SURE))

    for text, article, cosines in zip(texts, articles, vectors @ vectors.T):
        taken = {step for step, title in zip(ids, articles) if title == article}
        nearest = max((at for at, step in enumerate(ids) if step not in taken), key=cosines.__getitem__, default=None)
        if nearest is not None and is_the_same(texts[nearest], text, cosines[nearest]):
            ids.append(ids[nearest])
        else:
            ids.append(len(set(ids)))
    return ids


_MAX_SHORT_WORDS = 8  # such a step is left alone


def simplify(steps: Sequence[str]) -> dict[str, str]:
    """The writer's shorter wordings that keep the meaning, by original."""
    long = sorted({step for step in steps if _MAX_SHORT_WORDS < len(words(step)) <= WINDOW_WORDS})
    rewrites = {}
    for step, items in zip(long, write([prompt("", step.split(), 0) for step in long], Cache())):
        rewrite = " and ".join(text for kind, text in items if kind == "step")
        if keeps_meaning(step, rewrite):
            rewrites[step] = rewrite
    return rewrites
