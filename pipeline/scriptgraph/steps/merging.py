"""Which wordings are one step. Spelling and cosines only suggest pairs, and the reader decides."""

from collections.abc import Sequence

from rapidfuzz.distance import Levenshtein

from scriptgraph.params import LibraryParams
from scriptgraph.reader.reading import names_step
from scriptgraph.text.vectors.encoder import Embed
from scriptgraph.text.words import stems, words

_WEIGHTS = (1, 1, 2)  # a substitution counts as a deletion and an insertion
_NEAREST = 3  # groups that a text is read against


def group_wordings(
    texts: Sequence[str], embed: Embed, params: LibraryParams, methods: Sequence[int] = ()
) -> list[list[int]]:
    """Groups in order of first appearance. An author who lists two steps in one of the `methods` means two steps."""
    vectors = embed(texts)

    def belongs(later: int, group: list[int]) -> bool:
        first, second = texts[group[0]], texts[later]
        if Levenshtein.normalized_distance(first.lower(), second.lower(), weights=_WEIGHTS) >= params.edit_distance:
            adds_detail = stems(first) <= stems(second) or stems(second) <= stems(first)
            alike = adds_detail or vectors[group[0]] @ vectors[later] >= params.paraphrase_similarity
            if not alike or (methods and any(methods[step] == methods[later] for step in group)):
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


def clearest(group: Sequence[int], texts: Sequence[str]) -> int:
    """The shortest wording that still has a verb and an object."""
    return min(group, key=lambda step: (len(stems(texts[step])) < 2, len(words(texts[step])), step))
