"""Merging steps that say the same thing."""

from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein

from scriptgraph.params import LibraryParams
from scriptgraph.text.words import contradicts, stems, words

_WEIGHTS = (1, 1, 2)  # a substitution counts as a deletion and an insertion
_SHARED_WORDS, _TELLING_WORDS = 0.6, 3


def _same_but_for_spelling(first: str, second: str, params: LibraryParams) -> bool:
    if Levenshtein.normalized_distance(first.lower(), second.lower(), weights=_WEIGHTS) >= params.edit_distance:
        return False
    # One letter is a slip in a long word, but all the difference in `cool` and `cook`, or `3` and `8`.
    return all(len(word) > 5 for word in stems(first) ^ stems(second))


def _uses_the_result(later: str, earlier: str) -> bool:
    """As `Pour the steamed milk` does of `Steam the milk`."""
    verb = stems(earlier.partition(" ")[0])
    return any(word.endswith("ed") and stems(word) == verb for word in words(later)[1:]) and bool(verb)


def says_the_same(task: str, first: str, second: str, cosine: float, params: LibraryParams) -> bool:
    ours, theirs = stems(first), stems(second)
    if not ours or not theirs or contradicts(first, second):
        return False
    if _uses_the_result(first, second) or _uses_the_result(second, first):
        return False
    if len(ours & theirs - stems(task)) >= _TELLING_WORDS and (ours <= theirs or theirs <= ours):
        return True  # one only adds detail, which is enough to lower the cosine
    if cosine < params.paraphrase_similarity:
        return False
    if len(ours - theirs) == len(theirs - ours) == 1 and len(ours) <= 3 and cosine < 0.9:
        return False  # `Add the salt` and `Add the sugar`: the one word that differs is the point
    ours, theirs = ours - stems(task) or ours, theirs - stems(task) or theirs  # any step may hold the task's own words
    return len(ours & theirs) >= _SHARED_WORDS * min(len(ours), len(theirs))


def group_steps(
    task: str, texts: Sequence[str], methods: Sequence[int], vectors: np.ndarray, params: LibraryParams
) -> list[list[int]]:
    """Groups in order of first appearance. An author who lists two steps in one method means two steps."""
    cosines = vectors @ vectors.T

    def alike(a: int, b: int) -> bool:
        if contradicts(texts[a], texts[b]):
            return False
        if _same_but_for_spelling(texts[a], texts[b], params):
            return True
        return methods[a] != methods[b] and says_the_same(task, texts[a], texts[b], cosines[a, b], params)

    groups = {step: [step] for step in range(len(texts))}
    home = list(range(len(texts)))
    near = np.argwhere(np.triu(cosines > 0.4, 1)).tolist()
    for a, b in sorted(near, key=lambda pair: -round(float(cosines[pair[0], pair[1]]), 3)):
        first, second = sorted((home[a], home[b]))
        if first != second and all(alike(x, y) for x in groups[first] for y in groups[second]):
            for step in groups[second]:
                home[step] = first
            groups[first] += groups.pop(second)
    return list(groups.values())


def clearest(group: Sequence[int], texts: Sequence[str]) -> int:
    """The shortest wording that still has a verb and an object."""
    return min(group, key=lambda step: (len(stems(texts[step])) < 2, len(words(texts[step])), step))
