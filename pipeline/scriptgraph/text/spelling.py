"""Mending the typing of somebody who speaks of a task's steps."""

import re
from collections.abc import Sequence

from rapidfuzz import fuzz, process

from scriptgraph.text.words import is_english, words

_MIN_LIKENESS = 82  # out of 100, between a typo and the word that was meant


def respelled(text: str, steps: Sequence[str]) -> str:
    """A real word is no typo: batter is not butter."""
    known = sorted({word for step in steps for word in words(step)})

    def meant(word: re.Match[str]) -> str:
        typed = word[0].casefold()
        mistyped = typed not in known and not is_english(typed)
        nearest = mistyped and process.extractOne(typed, known, scorer=fuzz.ratio, score_cutoff=_MIN_LIKENESS)
        return nearest[0] if nearest else word[0]

    return re.sub(r"[^\W\d_]{4,}", meant, text)
