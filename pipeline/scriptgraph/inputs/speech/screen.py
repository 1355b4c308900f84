"""Captions that are drawn on the picture, read by RapidOCR."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from functools import cache
from heapq import nlargest
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from more_itertools import flatten, map_reduce
from rapidfuzz import fuzz, utils
from rapidfuzz.distance import Levenshtein

from scriptgraph.compute import cores
from scriptgraph.inputs.media import picture_frames
from scriptgraph.records import Cue

_SECONDS_BETWEEN_LOOKS = 0.75
_LONGEST_SIDE = 640  # pixels
_MIN_CHANGED_SHARE = 0.0005  # of its pixels, for a picture to be read again
_MIN_CHANGE = 40  # of 255 levels, for a pixel to count as changed
# Three letters, or two small or Chinese ones. Shapes such as a plughole are read as a capital or two, or as round ones.
_WORDS = r"(?![OoQCcGD0\W]*$).*(?:\w\W*\w\W*\w|[a-z\d][a-z]|[\u3000-\ud7ff]{2})"
_MIN_LINE_LIKENESS = 85  # of 100, between two readings of one line
_MIN_LOGO_LIKENESS = 60
_MIN_LOGO_SPAN = 0.85  # the share of the video from its first reading to its last
_MIN_LOGO_SHARE = 0.5  # of the looks, in which it is read; half of that for a small one
_SMALL_WIDTH = 0.25  # of the picture's


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    return RapidOCR(
        params={
            "Global.log_level": "error",
            "Global.use_cls": False,
            "Global.text_score": 0.7,
            "Det.limit_type": "max",
            "EngineConfig.onnxruntime.intra_op_num_threads": cores(),
        }
    )


class _Reading(NamedTuple):
    """A line of text, and its place in widths of the picture."""

    text: str
    left: float
    top: float
    right: float
    bottom: float

    def lies_in(self, other: "_Reading") -> bool:
        slack = other.bottom - other.top
        is_level = other.top <= (self.top + self.bottom) / 2 <= other.bottom
        return is_level and other.left - slack <= self.left and self.right <= other.right + slack


def _read(picture: np.ndarray) -> Iterator[_Reading]:
    found = _engine()(picture)
    for text, box in zip(found.txts, found.boxes / picture.shape[1]) if found.txts else ():
        if re.match(_WORDS, text):
            yield _Reading(text.strip(), *box.min(0), *box.max(0))


def _read_all(path: Path) -> Iterator[tuple[float, list[_Reading]]]:
    """Each time, with its lines from the top."""
    due = 0.0
    last = np.zeros(0)
    for time, frame in picture_frames(path):
        if time < due:
            continue
        due = (time // _SECONDS_BETWEEN_LOOKS + 1) * _SECONDS_BETWEEN_LOOKS
        scale = min(_LONGEST_SIDE / max(frame.width, frame.height), 1)
        picture = frame.reformat(int(frame.width * scale), int(frame.height * scale), "bgr24").to_ndarray()
        picture = np.rot90(picture, round(frame.rotation / 90)).copy()  # as a phone held it
        if last.shape != picture.shape or (abs(picture - last).max(2) > _MIN_CHANGE).mean() > _MIN_CHANGED_SHARE:
            last = picture.astype(np.int16)
            lines = list(_read(picture))
        yield time, lines


def _logos(looks: Collection[list[_Reading]]) -> Iterator[_Reading]:
    """A logo is small, so it is often missed or misread. It is known by its place, and by loose likeness there."""
    by_text = map_reduce(flatten(looks), lambda reading: reading.text)
    for readings in nlargest(10, by_text.values(), key=len):
        line = readings[len(readings) // 2]
        seen = [
            at
            for at, lines in enumerate(looks)
            if any(one.lies_in(line) and fuzz.ratio(one.text, line.text) >= _MIN_LOGO_LIKENESS for one in lines)
        ]
        # Captions in one place may be alike too, so a large logo must be read the same.
        count = 2 * len(seen) if line.right - line.left < _SMALL_WIDTH else len(readings)
        is_throughout = seen[-1] + 1 - seen[0] >= _MIN_LOGO_SPAN * len(looks)
        if len(readings) > 1 and is_throughout and count >= _MIN_LOGO_SHARE * len(looks):
            yield line


def _likeliest(line: Collection[Cue]) -> str:
    """The words of a line, from its readings at several looks."""
    counts = Counter(reading.text for reading in line)
    return max(counts, key=lambda text: counts[text] * len(text))


def _is_the_same(earlier: str, text: str) -> bool:
    """It may be misread by a letter, be partly hidden, or be typed out bit by bit. `Step 1` is not `Step 2`."""
    earlier, text = map(utils.default_process, (earlier, text))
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
    looks = dict(_read_all(path))
    logos = list(_logos(looks.values()))
    lines: list[list[Cue]] = []  # each with its readings
    for time, readings in looks.items():
        # A line may be missed at one look.
        showing = [line for line in lines if line[-1].end >= time - 1.5 * _SECONDS_BETWEEN_LOOKS]
        for text in (one.text for one in readings if not any(map(one.lies_in, logos))):
            reading = Cue(time, time + _SECONDS_BETWEEN_LOOKS, text)
            if line := next((one for one in showing if _is_the_same(_likeliest(one), text)), None):
                showing.remove(line)
                line.append(reading)
            else:
                lines.append([reading])
    return tuple(
        Cue(round(start, 3), round(max(line[-1].end for line in own), 3), " ".join(map(_likeliest, own)))
        for start, own in map_reduce(lines, lambda line: line[0].start).items()
    )
