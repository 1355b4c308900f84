"""What a task's steps look like: learning it from videos that say when they happen, and finding them by it."""

from base64 import b64decode, b64encode
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save
from scipy.special import bdtrc, softmax

from scriptgraph.errors import ScriptgraphError
from scriptgraph.pictures.appearance import Appearance, fit_appearance
from scriptgraph.pictures.decoding import decode
from scriptgraph.pictures.grammar import Grammar, Run, fit_grammar
from scriptgraph.records import Mention

NO_STEP = -1

_FLOOR = 0.001  # on a second's chance of a class, so that no few seconds can rule a step out
# What the seconds of a usual step weigh is this times the root of their number, since they are far from independent.
_EVIDENCE = 1.2
# Pictures are trusted if they name this share of left-out steps, and guessing would do as well this rarely.
_MIN_SHARE_RIGHT = 0.5
_MAX_LUCK = 0.01


class Trial(NamedTuple):
    """How well the pictures alone told the steps apart, in videos that were left out of learning."""

    logits: list[np.ndarray]  # of each video
    judged: int
    right: int
    trusted: bool


class Looks(NamedTuple):
    steps: np.ndarray  # the id of each class's step; the first is `NO_STEP`
    appearance: Appearance
    grammar: Grammar

    def sightings(self, logits: np.ndarray) -> list[Mention]:
        """The steps of a video in time order, given its `appearance.logits`.

        Their chances come from the pictures alone, so a step that only the grammar expects has a low one.
        """
        weight = _EVIDENCE / np.sqrt(self.appearance.step_seconds)
        evidence = weight * np.log(softmax(self.appearance.evened_out(logits), axis=1) + _FLOOR)
        chances = softmax(logits + self.appearance.log_shares, axis=1)
        found = []
        for kind, start, end in runs_of(decode(evidence, self.grammar)):
            chance = round(float(chances[start:end, kind].mean()), 3)
            if kind:
                found.append(Mention(int(self.steps[kind]), start, end, chance, "", chance=chance, seen=True))
        return found

    def to_text(self) -> str:
        """Safetensors, in base64."""
        arrays = self.appearance._asdict() | self.grammar._asdict() | {"steps": self.steps}
        return b64encode(save({name: np.array(one, np.float32, order="C") for name, one in arrays.items()})).decode()

    @classmethod
    def from_text(cls, text: str) -> "Looks":
        try:
            arrays = load(b64decode(text))
        except (ValueError, SafetensorError):
            raise ScriptgraphError("The graph's `pictures.weights` are damaged. Induce it again.") from None
        parts: Any = (kind._make(arrays[name] for name in kind._fields) for kind in (Appearance, Grammar))
        return cls(arrays["steps"], *parts)


def runs_of(classes: np.ndarray) -> list[Run]:
    """The stretches of one class, given each second's."""
    starts = np.flatnonzero(np.diff(classes, prepend=-1)).tolist()
    return list(zip(classes[starts].tolist(), starts, [*starts[1:], len(classes)]))


def _trial(logits: list[np.ndarray], runs: Sequence[Sequence[Run]]) -> Trial:
    taught = [(kind, own[start:end]) for own, video in zip(logits, runs) for kind, start, end in video if kind]
    right = int(sum(kind == 1 + seconds[:, 1:].mean(axis=0).argmax() for kind, seconds in taught))
    judged = len(taught)
    luck = bdtrc(right - 1, judged, np.bincount([kind for kind, _ in taught]).max() / judged)  # of the commonest step
    return Trial(logits, judged, right, right >= _MIN_SHARE_RIGHT * judged and luck <= _MAX_LUCK)


def learn_looks(
    features: Sequence[np.ndarray], taught: Sequence[np.ndarray], are_complete: Sequence[bool], before: np.ndarray
) -> tuple[Looks, Trial]:
    """The looks, and how far they can be trusted.

    Args:
        features: [seconds, width] for each of two or more videos.
        taught: For each, the step that is done in each second, or `NO_STEP`.
        are_complete: For each, whether all its steps are marked, as labels are and narration is not.
        before: [steps, steps], true where the plan puts the row's step before the column's.
    """
    steps = np.union1d(np.concatenate(taught), [NO_STEP])
    classes = [np.searchsorted(steps, own) for own in taught]
    runs = list(map(runs_of, classes))
    step_seconds = np.median([end - start for video in runs for kind, start, end in video if kind])
    appearance, left_out = fit_appearance(features, classes, are_complete, step_seconds)
    grammar = fit_grammar(runs, np.pad(before[np.ix_(steps[1:], steps[1:])], (1, 0)).astype(float))
    return Looks(steps, appearance, grammar), _trial(left_out, runs)
