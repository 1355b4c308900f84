"""Whether a step is required, optional, or not confirmed by the videos. Unseen is not optional.

Labellers and narrators miss steps, so even a step that everybody does is seen in only some of the videos. That share,
the task's visibility, is taken from the better-seen half of its steps. A step is judged against it, and only in the
videos that could have shown the step.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from scriptgraph.core.shares import wilson
from scriptgraph.plans.tree import Plan, leaves, pairs

Status = Literal["required", "optional", "unconfirmed"]
_MOST_MARGIN = 0.2  # steps differ in how easily they are missed, and more so where many are
_USUAL = 0.6  # of the visibility: a step that is there less often, but not surely so, is unconfirmed
_TELLING_SILENCE = 0.9  # the least visibility at which narrators' silence can make a step optional
_LEAST_SEEN, _FEWEST_SEEN = 0.25, 3  # for a required step: the share of the videos, and their number


@dataclass(frozen=True, slots=True)
class Verdict:
    status: Status
    absent: int  # of the videos that could have shown the step
    of: int


def _reaches(seen: np.ndarray, beyond: np.ndarray, nearest: list[int]) -> np.ndarray:
    """[V]: the videos that go as far as a step: they show one `beyond` it or, where few could, the one next to it."""
    reached = seen[:, beyond].sum(axis=1) > 0
    if reached.mean() >= 0.5:
        return reached
    return reached | seen[:, nearest[0]] if nearest else np.ones(len(seen), dtype=bool)


def _could_show(seen: np.ndarray, plan: Plan) -> np.ndarray:
    """[V, K]: the videos that neither start after a step nor end before it."""
    earlier, order, shares = pairs(plan, "sequence", seen.shape[1]), leaves(plan), seen.mean(axis=0)
    common = shares >= 0.7 * np.median(shares[shares > 0])
    could = np.ones_like(seen)
    for place, step in enumerate(order):
        before, after = (
            [other for other in side if common[other]] for side in (order[:place][::-1], order[place + 1 :])
        )
        could[:, step] = _reaches(seen, earlier[step], before) & _reaches(seen, earlier[:, step], after)
    return could


def _counts(seen: np.ndarray, could: np.ndarray, rivals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[K] each: the videos that show a step, and those that could have.

    In a choice, those are the videos that took its branch. If it is a branch by itself, any choice stands for it.
    """
    chose_rival = seen @ rivals
    branch = _branches(rivals)
    in_branch, alone = seen @ branch, ~branch.any(axis=0)
    shown, could = seen | (chose_rival & alone), could & (alone | (in_branch & ~chose_rival))
    return (shown & could).sum(axis=0), could.sum(axis=0)


def _branches(rivals: np.ndarray) -> np.ndarray:
    """[K, K]: the row's step is in the column's branch of its innermost choice, so it has all of that one's rivals."""
    shared = rivals.astype(float) @ rivals
    return (shared == rivals.sum(axis=0)) & rivals.any(axis=0) & ~np.eye(len(rivals), dtype=bool)


def _visibility(shown: np.ndarray, of: np.ndarray) -> float:
    shares = np.sort(shown[shown > 0] / of[shown > 0])
    return float(shares[len(shares) // 2 :].mean()) if len(shares) else 0.0


def judge_steps(
    seen: np.ndarray, found: np.ndarray, plan: Plan, min_share: float, narrated: bool = False
) -> tuple[list[Verdict], float]:
    """Each step's verdict, and the visibility. `seen` [V, K] is labelled or heard; `found` is that or inferred.

    Only a step that is seen can be required. Only one that is not even inferred can be optional.
    """
    could, rivals = _could_show(found, plan), pairs(plan, "one_of", seen.shape[1])
    (shown, shown_of), (present, of) = _counts(seen, could, rivals), _counts(found, could, rivals)
    visibility, of_the_seen = _visibility(present, of), _visibility(shown, shown_of)
    absence_tells = not narrated or of_the_seen >= _TELLING_SILENCE
    # optional: P(present) < visibility * (1 - min_share - margin), with 95% confidence
    least = visibility * (1 - min_share - min(2 * (1 - visibility), _MOST_MARGIN))
    verdicts = []
    for step, times in enumerate(seen.sum(axis=0)):
        status: Status = "unconfirmed"
        plain = times and 2 * times >= found[:, step].sum()  # else it is hard to hear, and its absence means little
        if absence_tells and plain and of[step] - present[step] >= 2 and wilson(present[step], of[step])[1] < least:
            status = "optional"
        elif (
            times >= _FEWEST_SEEN
            and present[step] >= _USUAL * visibility * of[step]
            and shown[step] >= _LEAST_SEEN * shown_of[step] > 0
        ):
            status = "required"
        verdicts.append(Verdict(status, int(of[step] - present[step]), int(of[step])))
    return verdicts, of_the_seen
