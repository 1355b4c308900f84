"""The fitted weights. `python -m training` writes them, and CARD.md names their data."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
from pydantic import BaseModel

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


@cache
def shipped_weights() -> Weights:
    return Weights.model_validate_json(FILE.read_bytes())


def linear(head: Head, features: Features) -> np.ndarray:
    """The weighted sum. A feature that the head has no weight for is a `KeyError`."""
    return np.asarray(sum(head[name] * values for name, values in features.items()))
