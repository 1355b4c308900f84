"""Whether a step is required, optional, or not confirmed by the videos. A narrator's silence never makes it optional.

Labellers and narrators miss steps, so even a step that everybody does is seen in only some of the videos. That share,
the task's visibility, is taken from the better-seen half of its steps. A step is judged against it, and only in the
videos that could have shown the step.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from scriptgraph.procedure.observations import Observations, often, wilson
from scriptgraph.procedure.tree import Plan, leaves, pairs
from scriptgraph.text.words import undoes

Status = Literal["required", "optional", "unconfirmed"]
_MOST_MARGIN = 0.2  # steps differ in how easily they are missed, and more so where many are
_UNCUT = 0.98  # the visibility of labels that evidently run from a task's start to its end
_USUAL = 0.6  # of the visibility: a step that is there less often, but not surely so, is unconfirmed
# for a required step: the share of the videos, and their number
_LEAST_SEEN = 0.2
_FEWEST_SEEN = 3


@dataclass(frozen=True, slots=True)
class Verdict:
    status: Status = "unconfirmed"
    left_out: int = 0  # by the labelled videos that could have shown the step
    could_show: int = 0
    grounds: tuple[int, int] = (0, 0)  # of an optional step: the videos that do without it, and out of how many


def _reaches(seen: np.ndarray, beyond: np.ndarray, nearest: list[int]) -> np.ndarray:
    """[V]: the videos that go as far as a step: they show one `beyond` it or, where few could, the one next to it."""
    reached = seen[:, beyond].sum(axis=1) > 0
    if reached.mean() >= 0.5:
        return reached
    return reached | seen[:, nearest[0]] if nearest else np.ones(len(seen), dtype=bool)


def _could_show(seen: np.ndarray, plan: Plan) -> np.ndarray:
    """[V, K]: the videos that neither start after a step nor end before it."""
    earlier = pairs(plan, "sequence", seen.shape[1])
    order = leaves(plan)
    shares = seen.mean(axis=0)
    common = shares >= 0.7 * np.median(shares[shares > 0])
    could = np.ones_like(seen)
    for place, step in enumerate(order):
        before = [other for other in reversed(order[:place]) if common[other]]
        after = [other for other in order[place + 1 :] if common[other]]
        could[:, step] = _reaches(seen, earlier[step], before) & _reaches(seen, earlier[:, step], after)
    return could


def _counts(seen: np.ndarray, could: np.ndarray, rivals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[K] each: the videos that show a step, and those that could have.

    In a choice, those are the videos that took its branch. If it is a branch by itself, any choice stands for it.
    """
    chose_rival = seen @ rivals
    branch = _branches(rivals)
    in_branch = seen @ branch
    alone = ~branch.any(axis=0)
    shown = seen | (chose_rival & alone)
    could = could & (alone | (in_branch & ~chose_rival))
    return (shown & could).sum(axis=0), could.sum(axis=0)


def _branches(rivals: np.ndarray) -> np.ndarray:
    """[K, K]: the row's step is in the column's branch of its innermost choice, so it has all of that one's rivals."""
    shared = rivals.astype(float) @ rivals
    return (shared == rivals.sum(axis=0)) & rivals.any(axis=0) & ~np.eye(len(rivals), dtype=bool)


def _visibility(shown: np.ndarray, of: np.ndarray) -> float:
    shares = np.sort(shown[shown > 0] / of[shown > 0])
    return float(shares[len(shares) // 2 :].mean()) if len(shares) else 0.0


def videos_to_be_required(shown: np.ndarray, videos: int) -> int:
    """How many of the videos have to show a step that lies in no choice."""
    visibility = _visibility(shown, np.full(len(shown), videos))
    return int(np.ceil(max(max(_USUAL * visibility, _LEAST_SEEN) * videos, _FEWEST_SEEN)))


def _at_an_end(seen: Observations) -> np.ndarray:
    """[K]: the steps that mostly come first or last. A video that lacks one may just start late or stop early."""
    place = np.where(seen.shown, seen.place, np.nan)
    first, last = (place == end(place, axis=1, keepdims=True) for end in (np.nanmin, np.nanmax))
    return 2 * np.maximum(first.sum(axis=0), last.sum(axis=0)) > seen.shown.sum(axis=0)


def _left_out(seen: Observations, plan: Plan, min_share: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """[K] each: the labelled videos that leave a step out, those that could have shown it, and whether that is too many
    for misses to explain. With 95% confidence, P(present) < visibility * (1 - min_share - margin).
    """
    labels = seen.shown
    size = seen.shown.shape[1]
    if not labels.any():
        return np.zeros(size, dtype=int), np.zeros(size, dtype=int), np.zeros(size, dtype=bool)
    present, of = _counts(labels, _could_show(labels, plan), pairs(plan, "one_of", size))
    visibility = _visibility(present, of)
    least = visibility * (1 - min_share - min(2 * (1 - visibility), _MOST_MARGIN))
    too_many = np.array([wilson(*counts)[1] < least for counts in zip(present, of)]) & (of - present >= 2)
    return of - present, of, too_many & labels.any(axis=0) & (~_at_an_end(seen) | (visibility >= _UNCUT))


def judge_steps(seen: Observations, plan: Plan, texts: Sequence[str], min_share: float) -> tuple[list[Verdict], float]:
    """Each step's verdict, and the visibility. Inferred mentions count for nothing here."""
    could = np.ones_like(seen.shown)  # too little of a narration is heard to tell where it starts and ends
    if seen.labelled.any():
        could[seen.labelled] = _could_show(seen.shown[seen.labelled], plan)
    shown, of = _counts(seen.shown, could, pairs(plan, "one_of", len(texts)))
    visibility = _visibility(shown, of)
    left_out, could_show, too_many = _left_out(seen.of_videos(seen.labelled), plan, min_share)
    waived = (seen.hedged | seen.denied & ~seen.shown).sum(axis=0)
    spoken_of = (seen.shown | seen.denied).sum(axis=0)
    verdicts = []
    for step, times in enumerate(seen.shown.sum(axis=0)):
        status: Status = "unconfirmed"
        grounds = 0, 0
        if often(waived[step], spoken_of[step], min_share):
            status = "optional"
            grounds = (int(waived[step]), int(spoken_of[step]))
        # Whoever puts a funnel in takes it out again, whether or not the camera stays for it.
        elif too_many[step] and not any(undoes(texts[step], other) for other in texts):
            status = "optional"
            grounds = (int(left_out[step]), int(could_show[step]))
        elif times >= _FEWEST_SEEN and shown[step] >= max(_USUAL * visibility, _LEAST_SEEN) * of[step] > 0:
            status = "required"
        verdicts.append(Verdict(status, int(left_out[step]), int(could_show[step]), grounds))
    return verdicts, visibility
