"""Whether a step is required, optional, or not confirmed by the videos. A narrator's silence never makes it optional.

Labellers and narrators miss steps, so even a step that everybody does is seen in only some of the videos. That share,
the task's visibility, is taken from the better-seen half of its steps. A step is judged against it, and only in the
videos that could have shown the step.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from scriptgraph.procedure.observations import Observations, often, wilson
from scriptgraph.procedure.tree import Plan, pairs
from scriptgraph.text.instructions import is_precaution
from scriptgraph.text.words import undoes

Status = Literal["required", "optional", "unconfirmed"]
_MAX_MARGIN = 0.2  # steps differ in how easily they are missed, and more so where many are
_UNCUT = 0.98  # the visibility of labels that evidently run from a task's start to its end
_USUAL = 0.6  # of the visibility: a step that is there less often, but not surely so, is unconfirmed
_MIN_SHARE = 0.2  # of the videos, for a required step
_MIN_VIDEOS = 3  # for a required step


@dataclass(frozen=True, slots=True)
class Verdict:
    status: Status
    left_out: int  # by the labelled videos that could have shown the step
    could_show: int
    grounds: tuple[int, int]  # of an optional step: the videos that do without it, and out of how many


def _could_show(shown: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    """[V, K]: the videos that neither start after a step nor end before it, as far as most videos let one tell."""
    beyond = np.array([shown @ earlier, shown @ earlier.T])
    return (beyond | (2 * beyond.sum(axis=1, keepdims=True) < len(shown))).all(axis=0)


def _counts(shown: np.ndarray, could: np.ndarray, rivals: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """[K] each, the videos that show a step and those that could have; and the visibility.

    A video that takes a rival way could not have.
    """
    could = could & (shown | ~(shown @ rivals))
    present = (could & shown).sum(axis=0)
    of = could.sum(axis=0)
    shares = np.sort(present[present > 0] / of[present > 0])
    return present, of, shares[len(shares) // 2 :].mean() if present.any() else 0.0


def videos_to_require(well_seen: Any, videos: Any) -> Any:
    """How many of so many videos have to show a step, where a well-seen step is in `well_seen` of them."""
    return np.maximum(_USUAL * well_seen, _MIN_SHARE * videos).clip(_MIN_VIDEOS)


def _is_at_an_end(seen: Observations) -> np.ndarray:
    """[K]: the step mostly comes first or last, so a video that lacks it may just start late or stop early."""
    place = np.where(seen.shown, seen.place, np.nan)
    first, last = (place == end(place, axis=1, keepdims=True) for end in (np.nanmin, np.nanmax))
    return 2 * (first | last).sum(axis=0) > seen.shown.sum(axis=0)


def judge_steps(seen: Observations, plan: Plan, texts: Sequence[str], min_share: float) -> tuple[list[Verdict], float]:
    """Each step's verdict, and the visibility. Inferred mentions count for nothing here."""
    rivals = pairs(plan, "one_of", len(texts))
    labels = seen.of_videos(seen.labelled)
    could = np.ones_like(seen.shown)  # too little of a narration is heard to tell where it starts and ends
    could[seen.labelled] = _could_show(labels.shown, pairs(plan, "sequence", len(texts)))
    present, of, visibility = _counts(seen.shown, could, rivals)
    is_usual = present >= videos_to_require(visibility * of, of)
    labelled, could_show, labels_visibility = _counts(labels.shown, could[seen.labelled], rivals)
    left_out = could_show - labelled
    # With 95% confidence, labels miss it more often than they miss a step that everybody does.
    margin = min(2 * (1 - labels_visibility), _MAX_MARGIN)
    is_skipped = wilson(labelled, could_show)[1] < labels_visibility * (1 - min_share - margin)
    is_skipped &= (left_out >= 2) & labels.shown.any(axis=0) & (~_is_at_an_end(labels) | (labels_visibility >= _UNCUT))
    waived = (seen.hedged | seen.denied).sum(axis=0)
    spoken_of = (seen.shown | seen.denied).sum(axis=0)
    verdicts = []
    for step, text in enumerate(texts):
        status: Status = "required" if is_usual[step] else "unconfirmed"
        grounds = left_out[step], could_show[step]
        # That some narrators do without gloves or leave the power on makes neither safe.
        if often(waived[step], spoken_of[step], min_share) and not is_precaution(text):
            status = "optional"
            grounds = waived[step], spoken_of[step]
        # Whoever puts a funnel in takes it out again, whether or not the camera stays for it.
        elif is_skipped[step] and not any(undoes(text, other) for other in texts):
            status = "optional"
        verdicts.append(Verdict(status, left_out[step], could_show[step], grounds))
    return verdicts, visibility
