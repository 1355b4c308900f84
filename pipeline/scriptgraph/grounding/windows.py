"""Cues are a few words, cut anywhere. A window is a cue with enough of its neighbours to mean something."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from scriptgraph.core.config import NarrationParams
from scriptgraph.core.records import Cue

_LONGEST_CUE = 30  # words; a longer one would blur several steps, and the encoder would cut it short


@dataclass(frozen=True, slots=True)
class Window:
    start: float  # of the cue at its centre
    end: float
    text: str


def _pieces(cue: Cue) -> Iterator[Cue]:
    words = cue.text.split()
    count = 1 if len(words) <= _LONGEST_CUE else 2 * len(words) // _LONGEST_CUE
    for piece in range(count):
        start, end = (round(cue.start + (cue.end - cue.start) * edge / count, 3) for edge in (piece, piece + 1))
        yield Cue(start, end, " ".join(words[len(words) * piece // count : len(words) * (piece + 1) // count]))


def make_windows(cues: Sequence[Cue], params: NarrationParams) -> list[Window]:
    chatter = re.compile("|".join(rf"\b{re.escape(word)}\b" for word in params.stop_words) or "(?!)", re.IGNORECASE)
    kept = [piece for cue in cues for piece in _pieces(cue) if not chatter.search(piece.text)]
    lengths = [len(cue.text.split()) for cue in kept]
    windows = []
    for centre, cue in enumerate(kept):
        first = last = centre
        while sum(lengths[first : last + 1]) <= params.window_words and last - first < len(kept) - 1:
            if last < len(kept) - 1 and (first == 0 or last - centre <= centre - first):
                last += 1
            else:
                first -= 1
        windows.append(Window(cue.start, cue.end, " ".join(part.text for part in kept[first : last + 1])))
    return windows
