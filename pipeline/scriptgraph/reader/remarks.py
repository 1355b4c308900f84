"""What somebody who follows the steps means by a remark, and which steps that settles."""

from collections.abc import Sequence

import numpy as np
from scipy.special import logit

from scriptgraph.reader.interface import ORDINALS, Meaning

SURE_OF_THE_ACT = 0.7  # under this, the tracker asks before it changes anything
_SURE_OF_A_STEP = 0.6
_WORTH_ASKING = 0.1
_MIN_LEAD = 0.3  # in log odds, of the one step that is named over the next


def steps_meant(meaning: Meaning, among: Sequence[int] | None = None) -> tuple[list[int], list[int]]:
    """The steps that it surely names, or else those to ask about. Only those `among` count, if they are given."""
    chances = meaning.steps * (1 if among is None else np.isin(range(len(meaning.steps)), among))
    ranked = np.argsort(-chances, kind="stable").tolist()
    best, second = [*chances[ranked], 0][:2]
    if best >= _SURE_OF_A_STEP and meaning.named == "several":
        return np.flatnonzero(chances >= _SURE_OF_A_STEP).tolist(), []
    if best >= _SURE_OF_A_STEP and logit(best) - logit(second) > _MIN_LEAD:
        return ranked[:1], []
    return [], [step for step in ranked[: len(ORDINALS)] if chances[step] >= max(_WORTH_ASKING, best / 4)]


def steps_done(meaning: Meaning) -> tuple[list[int], list[int]]:
    """The same for a report of what is done, with no tracker behind it."""
    sure, unsure = steps_meant(meaning) if meaning.act == "done" and meaning.is_named else ([], [])
    return (sure, unsure) if meaning.sure >= SURE_OF_THE_ACT else ([], sure + unsure)
