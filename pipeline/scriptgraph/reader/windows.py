"""The paper's rule for narration: grow each cue into a window, and give each window to its nearest step."""

import re
from collections.abc import Sequence

import numpy as np

from scriptgraph.params import NarrationParams
from scriptgraph.reader.passages import cut_evenly
from scriptgraph.records import Cue, Mention

_LONGEST_CUE = 30  # words; a longer one would blur several steps, and the encoder would cut it short


def _pieces(cue: Cue) -> list[Cue]:
    length = len(cue.text.split())
    return list(cut_evenly(cue, 1 if length <= _LONGEST_CUE else 2 * length // _LONGEST_CUE))


def make_windows(cues: Sequence[Cue], params: NarrationParams) -> tuple[Cue, ...]:
    """Each has the times of the cue at its centre."""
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
        windows.append(Cue(cue.start, cue.end, " ".join(part.text for part in kept[first : last + 1])))
    return tuple(windows)


def nearest_steps(windows: Sequence[Cue], cosines: np.ndarray, k3: float) -> list[Mention]:
    return [
        Mention(int(row.argmax()), window.start, window.end, round(float(row.max()), 3), window.text)
        for window, row in zip(windows, cosines)
        if row.max() >= k3
    ]
