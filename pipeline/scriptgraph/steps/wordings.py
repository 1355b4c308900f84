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
