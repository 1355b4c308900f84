"""When steps happen: how far apart each pair lies, and where in a video each step falls.

Both start from the article's order and move towards what the videos show.
"""

import numpy as np

from scriptgraph.core.records import Library
from scriptgraph.grounding.timeline import Timeline

_GAPS = np.array([-1e9, -120, -60, -30, -15, -6, -0.01, 0.01, 6, 15, 30, 60, 120, 1e9])  # bin edges, in seconds
_SAME = len(_GAPS) // 2 - 1  # the bin of two steps in one window
_SAME_ODDS = 0.3
_ARTICLE = 2.0  # log odds for the article's order of a pair
_PRIOR_VIDEOS = 100  # the article weighs as much as this many videos
_PAIRS, _PLACES = 5.0, 0.7  # weights of the two kinds of knowledge
_TENTHS = (np.arange(10) + 0.5) / 10


def _article_order(library: Library) -> tuple[np.ndarray, np.ndarray]:
    """[K, K], positive where the row's step comes later, and [10, K], the part of a video each is expected in."""
    size = len(library.steps)
    later, together = np.zeros((size, size)), np.zeros((size, size))
    places = np.full((len(_TENTHS), size), 1e-3)
    for method in library.methods:
        rank = np.arange(len(method))
        later[np.ix_(method, method)] += np.sign(rank[:, None] - rank)
        together[np.ix_(method, method)] += 1
        expected = 0.2 + 0.7 * (rank + 0.5) / len(method)  # the opening is talk
        places[:, method] += np.exp(-0.5 * ((_TENTHS[:, None] - expected) / 0.35) ** 2)
    return later / np.maximum(together, 1), places / places.sum(axis=0)


class Order:
    """For N windows, K steps and G bins of gaps."""

    def __init__(self, timeline: Timeline, library: Library) -> None:
        self._timeline = timeline
        self._bins = timeline.reach(_GAPS)  # [N, G + 1]
        later, self._prior_places = _article_order(library)
        lean = _ARTICLE * later[:, :, None]
        self._prior_odds = np.exp(lean * np.sign(np.arange(len(_GAPS) - 1) - _SAME)) / np.cosh(lean)
        self._prior_odds[:, :, _SAME] = _SAME_ODDS
        self._odds, self._places = self._prior_odds, self._prior_places  # odds [K, K, G]: row's time less column's
        tenths = np.exp(-0.5 * ((timeline.position[:, None] - _TENTHS) / 0.07) ** 2)
        self._tenths = tenths / tenths.sum(axis=1, keepdims=True)  # [N, 10]
        self.usually_before = (1 - np.tanh(_ARTICLE * later)) / 2  # [K, K]

    def _around(self, belief: np.ndarray) -> np.ndarray:
        """[N, G]: the chance that one step lies in each bin of gaps from each window."""
        return np.diff(np.r_[0, belief.cumsum()][self._bins], axis=1)

    def place_scores(self) -> np.ndarray:
        return _PLACES * np.log(self._tenths @ self._places * len(_TENTHS))

    def pair_scores(self, belief: np.ndarray) -> np.ndarray:
        """[N, K]: how well each step would fit in each window, given where the other steps seem to be."""
        done = self._timeline.sum(belief)[self._timeline.video]
        scores = np.zeros_like(belief)
        for other, odds in enumerate(self._odds):
            fit = np.log(self._around(belief[:, other]) @ odds.T + np.maximum(1 - done[:, other, None], 0) + 1e-6)
            fit[:, other] = 0
            scores += fit
        # The pairs are far from independent, so together they get a fixed weight.
        return scores * _PAIRS / np.maximum(done.sum(axis=1, keepdims=True), _PAIRS)

    def learn(self, belief: np.ndarray) -> None:
        seen = np.stack([belief.T @ self._around(column) for column in belief.T])  # [K, K, G]
        widths = np.diff(self._bins, axis=1) / self._timeline.lengths[self._timeline.video, None]
        chance = (belief.T @ widths / (belief.sum(axis=0)[:, None] + 1e-9))[None]
        chance = (chance + chance.transpose(1, 0, 2)[:, :, ::-1]) / 2  # of each gap, were steps placed at random
        self._odds = (seen / (chance + 1e-9) + _PRIOR_VIDEOS * self._prior_odds) / (
            seen.sum(axis=2, keepdims=True) + _PRIOR_VIDEOS
        )
        self._odds[:, :, _SAME] = _SAME_ODDS
        places = self._tenths.T @ belief + _PRIOR_VIDEOS * self._prior_places
        self._places = places / places.sum(axis=0)
        earlier = seen[:, :, :_SAME].sum(axis=2) + 1
        self.usually_before = earlier / (earlier + earlier.T)
