"""What the reader makes of one video. Shapes are for N passages and K steps."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scriptgraph.alignment.passages import Speech, quote
from scriptgraph.alignment.shortlist import Steps, shortlist, skim_features
from scriptgraph.alignment.weights import Head, linear
from scriptgraph.reader.pairs import DENIES, SAYS
from scriptgraph.reader.reading import Reader


@dataclass(frozen=True, slots=True)
class Reading:
    speech: Speech
    skimmed: np.ndarray  # [N, K]: the log odds by which the shortlist was drawn
    says: np.ndarray  # [N, K]: the reader's chance for the quote around each passage, or zero if it was not read
    denies: np.ndarray  # [N, K]: the same

    @property
    def video_id(self) -> str:
        return self.speech.video_id


def read_speech(videos: Sequence[Speech], steps: Steps, reader: Reader, skim: Head) -> list[Reading]:
    skims = [linear(skim, skim_features(video, steps)).astype(np.float32) for video in videos]
    cells = [np.nonzero(shortlist(skimmed, video.spoken)) for video, skimmed in zip(videos, skims)]
    texts, pairs = steps.library.texts, []
    for video, (passages, step_ids) in zip(videos, cells):
        wording = video.wording
        pairs.append([(quote(wording, at), texts[step]) for at, step in zip(passages.tolist(), step_ids.tolist())])
    readings = []
    for video, skimmed, read, chances in zip(videos, skims, cells, reader.videos(pairs)):
        says, denies = np.zeros_like(skimmed), np.zeros_like(skimmed)
        says[read], denies[read] = chances[:, SAYS], chances[:, DENIES]
        readings.append(Reading(video, skimmed, says, denies))
    return readings
