"""What is asked of a reader: does this talk say, deny or not touch these steps?

The trained network (`trained.py`) and a language model (`language_model.py`) both answer it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Protocol

import numpy as np

from scriptgraph.reader.passages import Speech


class Voice(Enum):
    """Who speaks, since that decides what counts as saying a step."""

    # Tells the viewer to do it, is doing it or has just done it, whatever the amounts or tools: "now we'll drain it".
    NARRATOR = auto()
    # Is doing it as they speak, or has done it, as the step asks: "now unplug it", but not "I'll do it tomorrow".
    TRAINEE = auto()
    # Reports to the tracker that it is done: "I drained it", but not "now I'll drain it".
    FOLLOWER = auto()
    # Means that step, done or not, as a label or a title does: "drain tank".
    NAME = auto()


@dataclass(frozen=True, slots=True)
class Verdicts:
    """Chances for each of a video's N passages and K steps. They are zero where nothing was read."""

    says: np.ndarray  # [N, K]
    denies: np.ndarray  # [N, K]: the step is skipped, advised against, failed, or done wrongly
    reasons: dict[int, str] = field(default_factory=dict)  # for each step that is done wrongly, what is wrong
    on_topic: bool = True  # false if the reader found the video to be about something else
    is_final: bool = False  # the reader saw all of it in context, so nothing adds to these chances or moves them


ORDINALS = ("first", "second", "third")
# What kind of remark the tracker has heard. training/data/conversations/README.md explains each value.
KINDS = {
    "act": ("none", "done", "all", "undo", "skip", "choose", "yes", "no", *ORDINALS),
    "question": ("", "next", "left", "long", "skippable", "show", "other"),
    "named": ("none", "one", "several"),
}


@dataclass(frozen=True, slots=True)
class Situation:
    """Where the person is in the task. Without one, every step is as likely as another."""

    expected: Sequence[float] = ()  # the chance that each step comes next
    done: Sequence[int] = ()
    offered: Sequence[int] = ()  # the likeliest first


@dataclass(frozen=True, slots=True)
class Meaning:
    """What a remark to the tracker means."""

    act: str
    sure: float  # of the act
    question: str
    named: str  # how many steps its words name; none, if they just say "that"
    steps: np.ndarray  # [K]: the chance that the act, or else the question, is of each step

    @property
    def is_named(self) -> bool:
        return self.named != "none"


class Reader(Protocol):
    def hear(
        self, videos: Sequence[Speech], task: str, steps: Sequence[str], voice: Voice, shortlists: Sequence[np.ndarray]
    ) -> list[Verdicts]:
        """Read whole videos.

        Args:
            videos: Each with its passages in time order. One with no text is a silence.
            task: The task's name, which may be empty.
            steps: All of the task's steps.
            voice: `NARRATOR` for grounding, and `TRAINEE` for an audit.
            shortlists: For each video, [N, K]: what is most worth reading. A reader may read more.
        """

    def understand(self, remark: str, task: str, steps: Sequence[str], situation: Situation) -> Meaning:
        """Read one remark of somebody who follows the steps."""
