"""A scale of likeness that means the same for every encoder.

Encoders spread their cosines differently: unrelated texts have 0.05 with one and 0.75 with another. So each is
measured on the same synthetic pairs of a step and a way to say it, and

    likeness = UNRELATED + (cosine - unrelated) / (related - unrelated) * (RELATED - UNRELATED)
"""

from dataclasses import dataclass

import numpy as np

from scriptgraph.text.vectors.encoder import Embed

UNRELATED, RELATED = 0.14, 0.74  # near the default encoder's own, so that likeness can be read as its cosine
_PAIRS = (
    ("Sand the edges smooth", "now I'm going over these edges with some sandpaper"),
    ("Thread the needle", "take your thread and push it through the needle"),
    ("Peel the potatoes", "so we'll start by peeling all of our potatoes"),
    ("Unplug the printer", "go ahead and pull the printer's plug from the wall"),
    ("Shampoo the dog", "work that shampoo right into the dog's coat"),
    ("Tune the lowest string", "let's get this bottom string in tune first"),
    ("Stake down the tent", "hammer a stake into each corner of the tent"),
    ("Iron the collar", "then I press the collar flat with the iron"),
    ("Squeeze the limes", "we want the juice from both of these limes"),
    ("Tape around the window", "run your masking tape all the way around the window"),
    ("Save the document", "and don't forget to hit save on your file"),
    ("Prune the dead branches", "any branch that looks dead just cut it off"),
    ("Lace up the skates", "next you pull the laces tight on your skates"),
    ("Shuffle the cards", "give the deck a really good shuffle like this"),
    ("Apply the mascara", "I'm putting on one coat of this mascara"),
    ("Bleed the radiator", "open the valve and let the air out of the radiator"),
)


@dataclass(frozen=True, slots=True)
class Scale:
    unrelated: float
    related: float

    def likeness(self, cosines: np.ndarray) -> np.ndarray:
        return UNRELATED + (cosines - self.unrelated) / max(self.related - self.unrelated, 1e-6) * (RELATED - UNRELATED)


def measure_scale(embed: Embed) -> Scale:
    steps, sayings = (embed(texts) for texts in zip(*_PAIRS))
    cosines, paired = steps @ sayings.T, np.eye(len(_PAIRS), dtype=bool)
    return Scale(float(cosines[~paired].mean()), float(cosines[paired].mean()))
