"""A video's speech cut into passages. They do not overlap, so each word is embedded once."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from scriptgraph.networks.encoder import Encoder
from scriptgraph.params import NarrationParams
from scriptgraph.records import Cue, Video
from scriptgraph.text.words import stem_list

_LONGEST_CUE = 30  # words; a longer one would blur several steps, and the encoder would cut it short
_PAUSE_SECONDS = 2.0  # words further apart are not joined
# a long pause is cut into so many stretches of about this length
_SILENCE_SECONDS = 5.0
_MOST_SILENCES = 12
_FULL_STOPS = (".", "!", "?")


@dataclass(frozen=True)
class Speech:
    """N passages in time order. One with no text is a silence, in which a step may still be done."""

    video_id: str
    passages: tuple[Cue, ...]
    vectors: np.ndarray  # [N, D] in half precision: of unit length, and zero for a silence
    gloss: tuple[str, ...] = ()  # each passage in the words of the steps' language, if that is another

    @property
    def wording(self) -> Sequence[str]:
        return self.gloss or [passage.text for passage in self.passages]

    @cached_property
    def said(self) -> list[list[str]]:
        """The stems of each passage's wording."""
        return list(map(stem_list, self.wording))

    @cached_property
    def spoken(self) -> np.ndarray:
        """[N, 1]: false for a silence."""
        return np.array([[bool(passage.text)] for passage in self.passages])

    @property
    def time(self) -> np.ndarray:
        return np.maximum.accumulate([(passage.start + passage.end) / 2 for passage in self.passages])


def quote(texts: Sequence[str], at: int) -> str:
    """A passage with its neighbours, since a step may be spread over them."""
    return " ".join(filter(None, texts[max(at - 1, 0) : at + 2]))


def with_full_stops(texts: Sequence[str]) -> list[str]:
    """Some captions mark a new sentence only by a capital, which the reader does not see."""
    return [
        f"{text}." if text[-1:].isalnum() and re.match("[A-Z][a-z]", later) else text
        for text, later in pairwise([*texts, ""])
    ]


def sentence(texts: Sequence[str], at: int) -> str:
    """The sentence that holds a passage. Where punctuation and silences mark none, it is the passage's quote."""
    ends = [edge for edge in range(at - 3, at + 3) if not _runs_on(texts, edge)]
    first = max((edge + 1 for edge in ends if edge < at), default=at - 1)
    last = min((edge for edge in ends if edge >= at), default=at + 1)
    return " ".join(texts[first : last + 1])


def _runs_on(texts: Sequence[str], at: int) -> bool:
    """Whether a passage's sentence goes on in the next passage."""
    return 0 <= at < len(texts) - 1 and all(texts[at : at + 2]) and not texts[at].endswith(_FULL_STOPS)


def cut_evenly(cue: Cue, count: int) -> Iterator[Cue]:
    words = cue.text.split()
    for piece in range(count):
        start, end = (round(cue.start + (cue.end - cue.start) * edge / count, 3) for edge in (piece, piece + 1))
        yield Cue(start, end, " ".join(words[len(words) * piece // count : len(words) * (piece + 1) // count]))


def _without_overlaps(cues: Sequence[Cue]) -> list[Cue]:
    """Rolling captions stay on screen while the next line is spoken."""
    ended = [
        replace(cue, end=later.start) if cue.start < later.start < cue.end else cue for cue, later in pairwise(cues)
    ]
    return [*ended, *cues[-1:]]


def _sentences(cues: Sequence[Cue]) -> Iterator[Cue]:
    for cue in _without_overlaps(cues):
        pace = (cue.end - cue.start) / max(len(cue.text), 1)
        for found in re.finditer(r"\S.*?(?:[.!?](?= )|$)", cue.text):
            yield Cue(cue.start + pace * found.start(), cue.start + pace * found.end(), found[0])


def cut_at_sentences(video: Video) -> Video:
    """With no full stop inside a cue. Each sentence has the share of its cue's time that it has of its length."""
    return replace(video, cues=tuple(_sentences(video.cues)))


def _is_a_fragment(text: str, size: int) -> bool:
    """A short but whole sentence, such as `Cut the lemon.`, is none: the next may be another step."""
    count = len(text.split())
    return 2 * count <= size and not (count > 2 and text.endswith(_FULL_STOPS))


def make_passages(cues: Sequence[Cue], params: NarrationParams) -> tuple[Cue, ...]:
    size = max(params.window_words, 1)
    passages: list[Cue] = []
    for cue in _without_overlaps(cues):
        for piece in cut_evenly(cue, max(round(len(cue.text.split()) / size), 1)):
            pause = piece.start - passages[-1].end if passages else 0
            if passages and pause < _PAUSE_SECONDS and _is_a_fragment(passages[-1].text, size):
                passages[-1] = Cue(passages[-1].start, piece.end, f"{passages[-1].text} {piece.text}")
                continue
            if silences := min(int(max(pause, 0) / _SILENCE_SECONDS), _MOST_SILENCES):
                passages += cut_evenly(Cue(passages[-1].end, piece.start, ""), silences)
            passages.append(piece)
    return tuple(passages)


def _short_pieces(cue: Cue) -> list[Cue]:
    length = len(cue.text.split())
    return list(cut_evenly(cue, 1 if length <= _LONGEST_CUE else 2 * length // _LONGEST_CUE))


def make_windows(cues: Sequence[Cue], params: NarrationParams) -> tuple[Cue, ...]:
    """The paper's way: each cue grows into a window, which keeps that cue's times."""
    chatter = re.compile("|".join(rf"\b{re.escape(word)}\b" for word in params.stop_words) or "(?!)", re.IGNORECASE)
    kept = [piece for cue in cues for piece in _short_pieces(cue) if not chatter.search(piece.text)]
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


def embed_videos(videos: Sequence[Video], encoder: Encoder, params: NarrationParams) -> list[Speech]:
    cut = [(make_windows if params.method == "paper" else make_passages)(video.cues, params) for video in videos]
    embedded = encoder.videos([[part.text for part in passages if part.text] for passages in cut if passages])[::-1]
    speech = []
    for video, passages in zip(videos, cut):
        spoken = embedded.pop() if passages else np.zeros((0, 0))
        vectors = np.zeros((len(passages), spoken.shape[1]), dtype=np.float16)
        vectors[[bool(passage.text) for passage in passages]] = spoken
        speech.append(Speech(video.video_id, passages, vectors))
    return speech
