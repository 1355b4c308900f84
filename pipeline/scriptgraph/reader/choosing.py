"""Which one of a list's steps some words mean."""

import re
from collections.abc import Sequence

import numpy as np
from rapidfuzz import fuzz, process
from simplemma import is_known

from scriptgraph.core.wording import words
from scriptgraph.reader.pairs import SAYS, Voice
from scriptgraph.reader.reading import Reader

_TYPO = 82


def _respelled(text: str, steps: Sequence[str]) -> str:
    """A real word is no typo: batter is not butter."""
    known = sorted({word for step in steps for word in words(step)})

    def meant(word: re.Match[str]) -> str:
        typed = word[0].casefold()
        mistyped = typed not in known and not is_known(typed, lang="en")
        nearest = mistyped and process.extractOne(typed, known, scorer=fuzz.ratio, score_cutoff=_TYPO)
        return nearest[0] if nearest else word[0]

    return re.sub(r"[^\W\d_]{4,}", meant, text)


def chances_of(said: str, steps: Sequence[str], voice: Voice, reader: Reader) -> np.ndarray:
    """[K]: the chance that the words say each step, were it the only one."""
    return reader.against(_respelled(said, steps), steps, voice)[:, SAYS]


def one_of(chances: np.ndarray) -> np.ndarray:
    """[K]: the same, given that they say one step at most: P(k) = odds(k) / (1 + the sum of the odds)."""
    odds = chances / (1 - chances + 1e-9)
    return odds / (1 + odds.sum())
