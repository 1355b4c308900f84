"""Which step a name means, or a list of steps done. An id or a quotation needs no model; the rest is read."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from numbers import Integral

import numpy as np

from scriptgraph.errors import ScriptgraphError
from scriptgraph.reader.interface import Voice
from scriptgraph.reader.pairs import SAYS
from scriptgraph.reader.trained import TrainedReader
from scriptgraph.records import MAX_STEP_LENGTH, Route, first_occurrences
from scriptgraph.text.hedges import is_idle
from scriptgraph.text.words import words

_MIN_CHANCE = 0.5  # of the step that is chosen
_MIN_LEAD = 1.4  # the least ratio of its chance to the next step's
# Words that may well name a step, and hardly report it, leave it undone.
_MIN_CHANCE_NAMED = 0.3
_MAX_CHANCE_UNDONE = 0.1


def _quoted(said: str, steps: Sequence[str]) -> list[int]:
    """The first step that is worded so, or else all that hold these very words."""
    own = words(said)
    same = [step for step, text in enumerate(steps) if text == said or (words(text) == own != [])]
    return same[:1] or [step for step, text in enumerate(steps) if f" {' '.join(own)} " in f" {' '.join(words(text))} "]


def _read(said: str, steps: Sequence[str], voice: Voice) -> np.ndarray:
    """[K]: given that the words say one step at most, P(k) = odds(k) / (1 + the sum of the odds)."""
    chances = TrainedReader().of_typed(said, steps, voice)[:, SAYS]
    odds = chances / (1 - chances + 1e-9)
    return odds / (1 + odds.sum())


def _chosen(said: str, steps: Sequence[str], chances: np.ndarray) -> int:
    ranked = np.argsort(-chances, kind="stable").tolist()
    best, runner_up = [*chances[ranked], 0.0][:2]
    if best >= _MIN_CHANCE and best >= _MIN_LEAD * runner_up:
        return int(ranked[0])
    trouble = "could be more than one step" if best + runner_up >= _MIN_CHANCE else "is like no step"
    nearest = "; ".join(f"{step}: {steps[step]}" for step in ranked[:3])
    raise ScriptgraphError(f"{said!r} {trouble}. Give an id, or words nearer to one of these. {nearest}")


def find_step(said: str | int, steps: Sequence[str]) -> int:
    """The id of the step that is meant.

    Args:
        said: An id, a step's text or a part of it, or other words for it.
        steps: The task's steps.

    Raises:
        ScriptgraphError: If it means no step, could mean several, or is longer than any step may be.
    """
    if not isinstance(said, str):
        if not isinstance(said, Integral) or not 0 <= said < len(steps):
            raise ScriptgraphError(f"There is no step {said}. Ids go from 0 to {len(steps) - 1}.")
        return int(said)
    if len(said) > MAX_STEP_LENGTH:
        raise ScriptgraphError(f"A step's name is at most {MAX_STEP_LENGTH:,} characters. Give its id, or fewer words.")
    quoted = _quoted(said, steps)
    if len(quoted) == 1 and (said in steps or not is_idle(said)):
        return quoted[0]
    return _chosen(said, steps, _read(said, steps, Voice.NAME))


def _step_done(said: str | int, steps: Sequence[str]) -> int | None:
    if not isinstance(said, str) or said in steps or len(said) > MAX_STEP_LENGTH:
        return find_step(said, steps)
    if is_idle(said) or ("?" not in said and _quoted(said, steps)):
        return find_step(said, steps)
    done = _read(said, steps, Voice.FOLLOWER)
    if done.sum() >= _MIN_CHANCE:
        return _chosen(said, steps, done)
    named = _read(said, steps, Voice.NAME)
    if "?" in said or (named.sum() >= _MIN_CHANCE_NAMED and done.sum() < _MAX_CHANCE_UNDONE):
        return None
    return _chosen(said, steps, named)


def find_path(done: Iterable[str | int], steps: Sequence[str], planned: Sequence[int] = ()) -> Route:
    """What is denied, asked or only intended is left out, unless a step is worded so.

    Other words mean one of the `planned` steps if they can, since a step outside a plan often rewords one in it.
    """

    def meant(said: str | int) -> int | None:
        if planned and isinstance(said, str) and said not in steps:
            with suppress(ScriptgraphError):
                place = _step_done(said, [steps[step] for step in planned])
                return None if place is None else planned[place]
        return _step_done(said, steps)

    found = map(meant, [done] if isinstance(done, str) else done)
    return first_occurrences(step for step in found if step is not None)
