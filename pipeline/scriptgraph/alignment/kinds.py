"""Telling instructions from greetings, advice and sign-offs, by small words that belong to no task."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from scriptgraph.alignment.weights import Head
from scriptgraph.core.wording import words

BIAS = "(bias)"


def terms(text: str) -> set[str]:
    said = words(text)
    return {BIAS, *said, *(f"{first} {second}" for first, second in pairwise(said))}


def log_odds(head: Head, said: Sequence[set[str]]) -> np.ndarray:
    return np.array([sum(head[term] for term in sorted(found & head.keys())) for found in said], dtype=float)
