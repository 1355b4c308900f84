"""Which step a name means, or a list of steps done. An id or a quotation needs no model; the rest is read."""

import re
from collections.abc import Iterable, Sequence
from numbers import Integral

import numpy as np
from rapidfuzz import fuzz, process

from scriptgraph.errors import ScriptgraphError
from scriptgraph.reader.pairs import SAYS, Voice
from scriptgraph.reader.trained import TrainedReader
from scriptgraph.records import Route, first_occurrences
from scriptgraph.text.hedges import is_idle
from scriptgraph.text.words import is_english, words

_TYPO = 82


def respelled(text: str, steps: Sequence[str]) -> str:
    """A real word is no typo: batter is not butter."""
    known = sorted({word for step in steps for word in words(step)})

    def meant(word: re.Match[str]) -> str:
        typed = word[0].casefold()
        mistyped = typed not in known and not is_english(typed)
        nearest = mistyped and process.extractOne(typed, known, scorer=fuzz.ratio, score_cutoff=_TYPO)
        return nearest[0] if nearest else word[0]

    return re.sub(r"[^\W\d_]{4,}", meant, text)


def chances_of(said: str, steps: Sequence[str], voice: Voice, reader: TrainedReader) -> np.ndarray:
    """[K]: the chance that the words say each step, were it the only one."""
    return reader.against(respelled(said, steps), steps, voice)[:, SAYS]


def one_of(chances: np.ndarray) -> np.ndarray:
    """[K]: the same, given that they say one step at most: P(k) = odds(k) / (1 + the sum of the odds)."""
    odds = chances / (1 - chances + 1e-9)
    return odds / (1 + odds.sum())


_ENOUGH = 0.3
_CLEAR_LEAD = 1.4
_NOT_DONE = 0.1


def _quoted(said: str, steps: Sequence[str]) -> list[int]:
    """The first step that is worded so, or else all that hold these very words."""
    same = [step for step, text in enumerate(steps) if text == said or (words(text) == words(said) != [])]
    phrase = f" {' '.join(words(said))} "
    return same[:1] or [step for step, text in enumerate(steps) if phrase in f" {' '.join(words(text))} "]


def _read(said: str, steps: Sequence[str], voice: Voice) -> np.ndarray:
    return one_of(chances_of(said, steps, voice, TrainedReader()))


def _chosen(said: str, steps: Sequence[str], chances: np.ndarray) -> int:
    ranked = np.argsort(-chances, kind="stable").tolist()
    best, runner_up = [*chances[ranked], 0.0][:2]
    if best >= _ENOUGH and best >= _CLEAR_LEAD * runner_up:
        return int(ranked[0])
    trouble = "could be more than one step" if best + runner_up >= 2 * _ENOUGH else "is like no step"
    nearest = "; ".join(f"{step}: {steps[step]}" for step in ranked[:3])
    raise ScriptgraphError(f"{said!r} {trouble}. Give an id, or words nearer to one of these. {nearest}")


def find_step(said: str | int, steps: Sequence[str]) -> int:
    if not isinstance(said, str):
        if not isinstance(said, Integral) or not 0 <= said < len(steps):
            raise ScriptgraphError(f"There is no step {said}. Ids go from 0 to {len(steps) - 1}.")
        return int(said)
    if len(quoted := _quoted(said, steps)) == 1 and (said in steps or not is_idle(said)):
        return quoted[0]
    return _chosen(said, steps, _read(said, steps, Voice.NAME))


def _step_done(said: str | int, steps: Sequence[str]) -> int | None:
    if not isinstance(said, str) or said in steps or is_idle(said) or ("?" not in said and _quoted(said, steps)):
        return find_step(said, steps)
    if (done := _read(said, steps, Voice.FOLLOWER)).sum() >= _ENOUGH:
        return _chosen(said, steps, done)
    named = _read(said, steps, Voice.NAME)
    if "?" in said or (named.sum() >= _ENOUGH and done.sum() < _NOT_DONE):
        return None
    return _chosen(said, steps, named)


def find_path(done: Iterable[str | int], steps: Sequence[str]) -> Route:
    """What is denied, asked or only intended is left out, unless a step is worded so."""
    found = (_step_done(said, steps) for said in ([done] if isinstance(done, str) else done))
    return first_occurrences(step for step in found if step is not None)
