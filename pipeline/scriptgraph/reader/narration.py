"""What the reader makes of one video. Shapes are for N passages and K steps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from scriptgraph.heads.linear import Head, linear
from scriptgraph.reader.pairs import DENIES, SAYS
from scriptgraph.reader.passages import Speech, quote
from scriptgraph.reader.reading import Reader
from scriptgraph.reader.shortlist import EmbeddedSteps, shortlist, skim_features
from scriptgraph.text.asides import bare_refusal_at

_NAMED = 0.2  # the reader's chance from which a step may be what "that" means


@dataclass(frozen=True, slots=True)
class Reading:
    speech: Speech
    skimmed: np.ndarray  # [N, K]: the log odds by which the shortlist was drawn
    says: np.ndarray  # [N, K]: the reader's chance for the quote around each passage, or zero if it was not read
    denies: np.ndarray  # [N, K]: the same

    @property
    def video_id(self) -> str:
        return self.speech.video_id


def _with_bare_refusals(reading: Reading) -> Reading:
    """The reader takes "rinse it. I won't bother with that" for rinsing. So the step just named is denied instead."""
    texts, says, denies = reading.speech.wording, reading.says.copy(), reading.denies.copy()
    spoken = [at for at, text in enumerate(texts) if text]
    for place, at in enumerate(spoken):
        begins = bare_refusal_at(" ".join(texts[at : at + 2]).strip())
        if begins is None or begins >= len(texts[at]):
            continue
        recent = spoken[max(place - 1, 0) : place + 1]
        named = (says + denies)[recent].max(axis=0)
        # The reader sees the words that follow too, while the skim tells which step these very passages are about.
        step = int(np.where(named >= _NAMED, reading.skimmed[recent].max(axis=0), -np.inf).argmax())
        if named[step] >= _NAMED:
            says[max(recent[0] - 1, 0) : at + 2, step], denies[at, step] = 0, named[step]
    return replace(reading, says=says, denies=denies)


def read_speech(videos: Sequence[Speech], steps: EmbeddedSteps, reader: Reader, skim: Head) -> list[Reading]:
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
        readings.append(_with_bare_refusals(Reading(video, skimmed, says, denies)))
    return readings
