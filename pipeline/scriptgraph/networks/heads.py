"""The fitted weights. `python -m training` writes them, and CARD.md names their data."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from scriptgraph.text.words import words

FILE = Path(__file__).with_name("heads.json")
Features = Mapping[str, np.ndarray]  # by name, arrays that broadcast to one shape
Head = dict[str, float]  # by feature


class Weights(BaseModel):
    """Each head is linear in its features."""

    skim: Head = {}  # whether a passage says a step, at a glance
    words: Head = {}  # where a step is, by the video's words and the list's
    done: Head = {}  # whether the video does the step
    where: Head = {}  # where it is, given the other steps and the other videos
    moment: Head = {}  # whether the step is under way at a passage
    heard: Head = {}  # whether a quote says the step
    label_step: Head = {}  # which step a label is about
    label_sure: Head = {}  # whether that is right
    step: Head = {}  # whether an action that narrators name is a step that can be followed
    frames: Head = {}  # by verb, and with an adverb or a preposition: how many written steps begin so
    instruction: Head = {}  # by word: whether a passage tells what to do
    social: Head = {}  # by word: whether it greets, signs off or advertises


@cache
def shipped_weights() -> Weights:
    return Weights.model_validate_json(FILE.read_bytes())


def linear(head: Head, features: Features) -> np.ndarray:
    """The weighted sum. A feature that the head has no weight for is a `KeyError`."""
    return np.asarray(sum(head[name] * values for name, values in features.items()))


BIAS = "(bias)"


def terms(text: str) -> set[str]:
    said = words(text)
    return {BIAS, *said, *(f"{first} {second}" for first, second in pairwise(said))}


def log_odds(head: Head, said: Sequence[set[str]]) -> np.ndarray:
    return np.array([sum(head[term] for term in sorted(found & head.keys())) for found in said], dtype=float)
