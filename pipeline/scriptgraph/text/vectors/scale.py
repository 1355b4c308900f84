"""A scale of likeness that means the same for every encoder.

Encoders spread their cosines differently: unrelated texts have 0.05 with one and 0.75 with another. So each is
measured on the same synthetic pairs of a step and a way to say it, and

    likeness = UNRELATED + (cosine - unrelated) / (related - unrelated) * (RELATED - UNRELATED)
"""

from dataclasses import dataclass

import numpy as np

from scriptgraph.text.vectors.encoder import Embed
from scriptgraph.text.words import ENGLISH

UNRELATED, RELATED = 0.14, 0.74  # near the default encoder's own, so that likeness can be read as its cosine


@dataclass(frozen=True, slots=True)
class Scale:
    unrelated: float
    related: float

    def likeness(self, cosines: np.ndarray) -> np.ndarray:
        return UNRELATED + (cosines - self.unrelated) / max(self.related - self.unrelated, 1e-6) * (RELATED - UNRELATED)


def measure_scale(embed: Embed) -> Scale:
    steps, sayings = (embed(texts) for texts in zip(*ENGLISH["paraphrases"]))
    cosines, paired = steps @ sayings.T, np.eye(len(steps), dtype=bool)
    return Scale(float(cosines[~paired].mean()), float(cosines[paired].mean()))
