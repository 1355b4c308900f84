"""How much each window sounds like each step: by meaning, by the step's words, and by words learned from videos."""

import re
from collections import Counter

import numpy as np
from scipy import sparse

from scriptgraph.core.records import Library
from scriptgraph.core.wording import stems
from scriptgraph.grounding.timeline import Timeline

_WHITENING = 3.0  # shrinkage of the covariance, in units of its mean eigenvalue
_LEARNED = 0.75  # weight of the learned wording, given many videos
_LEARNED_HALF = 10  # videos at which it has half that weight
_SMOOTHED, _SMOOTHING_SECONDS = 0.4, 3.0
_RIVALRY = 0.5  # how far a window is discounted for sounding like several steps, as lists and recaps do
_SHARPNESS = 1.1
_WARNS = re.compile(r"\b(?:never|avoid|don't (?:ever )?(?:use|mix)|do not (?:use|mix)|instead of)\b", re.IGNORECASE)


def _standard(values: np.ndarray) -> np.ndarray:
    return (values - values.mean(axis=0)) / (values.std(axis=0) + 1e-6)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)


class Evidence:
    """For N windows and K steps."""

    def __init__(self, timeline: Timeline, vectors: np.ndarray, library: Library, step_vectors: np.ndarray) -> None:
        self._timeline = timeline
        said = [sorted(stems(window.text)) for window in timeline.windows]
        named = [sorted(stems(step.text)) for step in library.steps]
        also_named = [sorted(stems(" ".join((step.text, *step.wordings)))) for step in library.steps]
        columns = {word: column for column, word in enumerate(sorted({w for text in said + also_named for w in text}))}

        def bag(texts: list[list[str]]) -> sparse.csr_array:
            found = np.array([columns[word] for text in texts for word in text], dtype=int)
            return sparse.csr_array(
                (np.ones(len(found)), found, np.cumsum([0, *map(len, texts)])), (len(texts), len(columns))
            )

        heard = bag(said)
        rarity = np.log((1 + len(said)) / (1 + heard.sum(axis=0))) + 1
        weighted = heard * rarity
        self._words = sparse.csr_array(weighted / (np.sqrt((weighted**2).sum(axis=1)) + 1e-9)[:, None])
        # The same, with a column for each word in each video: this gives a video's own share of what is learned.
        rows, cols = self._words.nonzero()
        kinds, own = np.unique(timeline.video[rows] * len(columns) + cols, return_inverse=True)
        self._own_words = sparse.csr_array((self._words.data, (rows, own)), (len(said), len(kinds)))

        centred, steps = vectors - vectors.mean(axis=0), step_vectors - vectors.mean(axis=0)
        spread, axes = np.linalg.eigh(centred.T @ centred / len(centred))
        whiten = axes / np.sqrt(np.abs(spread) + _WHITENING * spread.mean() + 1e-9)
        meaning = _unit(centred @ whiten) @ ((steps - steps.mean(axis=0) / 2) @ whiten).T
        wording = self._words @ (bag(also_named) * rarity).T.toarray()
        self._stated = _standard(_standard(meaning) + _standard(wording))
        blur = timeline.blur(_SMOOTHING_SECONDS)
        self._smooth = blur / blur.sum(axis=1)[:, None]

        # The scores above are relative, so every step has a best window. This one is absolute: was it said at all?
        sharing = Counter(word for text in named for word in text)
        telling = bag(named).toarray() * rarity / np.sqrt([max(sharing[word], 1) for word in columns])
        covered = heard @ (telling / (telling.sum(axis=1, keepdims=True) + 1e-9)).T
        warned = np.array([bool(_WARNS.search(window.text)) for window in timeline.windows])
        self.cosine = vectors @ step_vectors.T  # [N, K]
        self.spoken = (self.cosine + covered) / 2 * np.where(warned, 0.5, 1)[:, None]  # [N, K]

    def scores(self, belief: np.ndarray | None = None) -> np.ndarray:
        """[N, K] log odds. Given where the steps are believed to be, each video learns from the others' words."""
        scores = self._stated
        if belief is not None and (others := len(self._timeline.lengths) - 1):
            shared = self._words @ (self._words.T @ belief) - self._own_words @ (self._own_words.T @ belief)
            learned = shared / (belief.sum(axis=0) + 1e-9) - (self._words @ self._words.mean(axis=0))[:, None]
            weight = _LEARNED * others / (others + _LEARNED_HALF)
            scores = (1 - weight) * scores + weight * _standard(learned)
        scores = _standard((1 - _SMOOTHED) * _standard(scores) + _SMOOTHED * (self._smooth @ _standard(scores))).clip(
            -20, 20
        )
        crowding = np.log(np.exp(scores).mean(axis=1, keepdims=True))
        return _SHARPNESS * (scores - _RIVALRY * np.maximum(crowding, 0))
