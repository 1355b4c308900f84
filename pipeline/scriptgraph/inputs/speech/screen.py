"""Captions that are drawn on the picture, read by RapidOCR."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import Any

import av
import numpy as np
from more_itertools import map_reduce
from rapidfuzz import fuzz, utils
from rapidfuzz.distance import Levenshtein

from scriptgraph.compute import cores
from scriptgraph.inputs.media import open_media, pictures
from scriptgraph.inputs.speech.sound import Unplayable, origin
from scriptgraph.records import Cue

_SECONDS_BETWEEN_LOOKS = 0.75
_LONGEST_SIDE = 640  # pixels
_MIN_CHANGED_SHARE = 0.0005  # of its pixels, for a picture to be read again
_MIN_CHANGE = 40  # of 255 levels, for a pixel to count as changed
# Rings and corners, such as a plughole's, are read as a few letters, but less surely than print.
_MAX_SHORT_LETTERS = 3
_MIN_SHORT_SCORE = 0.97
_MIN_LINE_LIKENESS = 85  # of 100, between two readings of one line
_MIN_LOGO_LIKENESS = 60
_MIN_LOGO_SPAN = 0.85  # the share of the video from its first reading to its last
_MIN_LOGO_SHARE = 0.5  # of the looks, in which it is read; half of that for a small one
_SMALL_WIDTH = 0.25  # of the picture's


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    settings = {"Global.log_level": "error", "Global.use_cls": False, "Global.text_score": 0.7, "Det.limit_type": "max"}
    return RapidOCR(params=settings | {"EngineConfig.onnxruntime.intra_op_num_threads": cores()})


def _looks(path: Path) -> Iterator[tuple[float, np.ndarray]]:
    with open_media(path) as container:
        stream = pictures(container)[0]
        due = 0.0
        stream.thread_type = "AUTO"
        for frame in container.decode(stream):
            if frame.time is not None and (time := frame.time - origin(container)) >= due:
                scale = min(_LONGEST_SIDE / max(frame.width, frame.height), 1)
                due = (time // _SECONDS_BETWEEN_LOOKS + 1) * _SECONDS_BETWEEN_LOOKS
                picture = frame.to_ndarray(
                    width=int(frame.width * scale), height=int(frame.height * scale), format="bgr24"
                )
                yield time, np.ascontiguousarray(np.rot90(picture, round(frame.rotation / 90)))  # as a phone held it


@dataclass(frozen=True, slots=True)
class _Reading:
    text: str
    box: tuple[float, ...]  # left, top, right and bottom, in widths of the picture

    def lies_in(self, other: "_Reading") -> bool:
        left, top, right, bottom = other.box
        slack = bottom - top
        return (
            all(left - slack <= x <= right + slack for x in self.box[::2]) and top <= sum(self.box[1::2]) / 2 <= bottom
        )


Looks = list[tuple[float, list[_Reading]]]  # each time, with its lines from the top


def _read(picture: np.ndarray) -> Iterator[_Reading]:
    found = _engine()(picture)
    for text, box, score in zip(found.txts, found.boxes / picture.shape[1], found.scores) if found.txts else ():
        if sum(map(str.isalnum, text)) > (1 if score >= _MIN_SHORT_SCORE else _MAX_SHORT_LETTERS):
            yield _Reading(text.strip(), (*box.min(axis=0), *box.max(axis=0)))


def _read_all(path: Path) -> Looks:
    looks = Looks()
    last = np.zeros(0)
    lines = list[_Reading]()
    try:
        for time, picture in _looks(path):
            if (
                last.shape != picture.shape
                or (np.abs(picture - last).max(axis=2) > _MIN_CHANGE).mean() > _MIN_CHANGED_SHARE
            ):
                last = picture.astype(np.int16)
                lines = list(_read(picture))
            looks.append((time, lines))
    except av.FFmpegError as error:
        raise Unplayable(f"it is damaged at {len(looks) * _SECONDS_BETWEEN_LOOKS:.0f} s ({error.strerror})") from None
    return looks


def _logos(looks: Looks) -> list[_Reading]:
    """A logo is small, so it is often missed or misread. It is known by its place, and by loose likeness there."""
    by_text = map_reduce((line for _, lines in looks for line in lines), attrgetter("text"))

    def is_a_logo(line: _Reading) -> bool:
        def shows(lines: list[_Reading]) -> bool:
            return any(one.lies_in(line) and fuzz.ratio(one.text, line.text) >= _MIN_LOGO_LIKENESS for one in lines)

        seen = [at for at, (_, lines) in enumerate(looks) if shows(lines)]
        if seen[-1] + 1 - seen[0] < _MIN_LOGO_SPAN * len(looks):
            return False
        is_small = line.box[2] - line.box[0] < _SMALL_WIDTH and len(seen) >= _MIN_LOGO_SHARE / 2 * len(looks)
        return is_small or len(by_text[line.text]) >= _MIN_LOGO_SHARE * len(
            looks
        )  # captions in one place may be alike too

    commonest = sorted(by_text.values(), key=len, reverse=True)[:10]
    return [own[len(own) // 2] for own in commonest if len(own) > 1 and is_a_logo(own[len(own) // 2])]


@dataclass
class _Line:
    start: float
    end: float
    readings: Counter[str] = field(default_factory=Counter)

    @property
    def text(self) -> str:
        return max(self.readings, key=lambda text: self.readings[text] * len(text))


def _is_the_same(earlier: str, text: str) -> bool:
    """It may be misread by a letter, be partly hidden, or be typed out bit by bit. `Step 1` is not `Step 2`."""
    earlier = utils.default_process(earlier)
    text = utils.default_process(text)
    misread = (
        fuzz.ratio(earlier, text) >= _MIN_LINE_LIKENESS and Levenshtein.distance(earlier, text) <= 1 + len(text) // 25
    )
    return (
        earlier in text
        or (text in earlier and 2 * len(text) > len(earlier))
        or (misread and re.findall(r"\d", earlier) == re.findall(r"\d", text))
    )


def read_screen(path: Path) -> tuple[Cue, ...]:
    """Lines that appear together make a cue."""
    looks = _read_all(path)
    lines = list[_Line]()
    showing = list[_Line]()
    logos = _logos(looks)
    for time, readings in looks:
        showing = [line for line in showing if line.end >= time - 1.5 * _SECONDS_BETWEEN_LOOKS]
        end = time + _SECONDS_BETWEEN_LOOKS
        for text in (one.text for one in readings if not any(map(one.lies_in, logos))):
            line = next((one for one in showing if one.end < end and _is_the_same(one.text, text)), None)
            if not line:
                lines.append(line := _Line(time, time))
                showing.append(line)
            line.readings[text] += 1
            line.end = end
    return tuple(
        Cue(round(start, 3), round(max(line.end for line in own), 3), " ".join(line.text for line in own))
        for start, own in map_reduce(lines, attrgetter("start")).items()
    )
