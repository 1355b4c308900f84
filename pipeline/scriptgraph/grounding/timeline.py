"""The windows of all of a task's videos, laid end to end so that they are worked on as one array."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from scriptgraph.grounding.windows import Window


class Timeline:
    """N windows of V videos."""

    def __init__(self, videos: Sequence[Sequence[Window]]) -> None:
        self.windows = [window for video in videos for window in video]
        self.lengths = np.array([len(video) for video in videos])  # [V]
        self.starts = self.lengths.cumsum() - self.lengths  # [V]
        self.video = np.repeat(np.arange(len(videos)), self.lengths)  # [N]
        self.position = (np.arange(len(self.windows)) - self.starts[self.video] + 0.5) / self.lengths[self.video]
        middles = [np.maximum.accumulate([(window.start + window.end) / 2 for window in video]) for video in videos]
        self.time = np.concatenate(middles)  # [N]

    def spans(self) -> list[slice]:
        return [slice(start, start + length) for start, length in zip(self.starts, self.lengths)]

    def sum(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.starts)

    def max(self, values: np.ndarray) -> np.ndarray:
        return np.maximum.reduceat(values, self.starts)

    def reach(self, offsets: np.ndarray) -> np.ndarray:
        """[N, offsets]: the first window of the same video that lies at least so many seconds later."""
        return np.concatenate(
            [span.start + np.searchsorted(self.time[span], self.time[span, None] + offsets) for span in self.spans()]
        )

    def blur(self, seconds: float, delay: float = 0.0) -> sparse.csr_array:
        """[N, N]: a Gaussian over each window's neighbours, centred `delay` seconds before it."""
        own = np.arange(len(self.time))
        first, stop = self.reach(np.array([-3, 3]) * seconds - delay).T
        first, stop = np.maximum(first, own - 50), np.minimum(stop, own + 50)  # captions may all bear one time
        counts = np.maximum(stop - first, 0)
        rows = np.repeat(own, counts)
        columns = first[rows] + np.arange(len(rows)) - (counts.cumsum() - counts)[rows]
        weights = np.exp(-0.5 * ((self.time[rows] - self.time[columns] - delay) / seconds) ** 2)
        return sparse.csr_array((weights, (rows, columns)), shape=(len(own), len(own)))
