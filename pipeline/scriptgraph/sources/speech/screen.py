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
from scriptgraph.records import Cue
from scriptgraph.sources.media import open_media, pictures
from scriptgraph.sources.speech.sound import Unplayable, origin

_EVERY, _LONGEST_SIDE = 1.0, 640  # seconds between looks, and pixels
_CHANGED, _LEVELS = 0.0005, 40  # a picture is read again if this share of its pixels has changed by so much
_SAME = 85  # of 100: two readings of one line
_A_LOGO = 0.85  # of the time


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    settings = {"Global.log_level": "error", "Global.use_cls": False, "Global.text_score": 0.7, "Det.limit_type": "max"}
    return RapidOCR(params=settings | {"EngineConfig.onnxruntime.intra_op_num_threads": cores()})


def _looks(path: Path) -> Iterator[tuple[float, np.ndarray]]:
    with open_media(path) as container:
        stream, due = pictures(container)[0], 0.0
        stream.thread_type = "AUTO"
        for frame in container.decode(stream):
            if frame.time is not None and (time := frame.time - origin(container)) >= due:
                scale, due = min(_LONGEST_SIDE / max(frame.width, frame.height), 1), (time // _EVERY + 1) * _EVERY
                picture = frame.to_ndarray(
                    width=int(frame.width * scale), height=int(frame.height * scale), format="bgr24"
                )
                yield time, np.ascontiguousarray(np.rot90(picture, round(frame.rotation / 90)))  # as a phone held it


def _readings(path: Path) -> Iterator[tuple[float, list[str]]]:
    """Each look's lines, from the top."""
    last, lines = np.zeros(0), list[str]()
    for time, picture in _looks(path):
        if last.shape != picture.shape or (np.abs(picture - last).max(axis=2) > _LEVELS).mean() > _CHANGED:
            last, read = picture.astype(np.int16), _engine()(picture).txts or ()
            lines = [line.strip() for line in read if sum(map(str.isalnum, line)) > 1]
        yield time, lines


@dataclass
class _Line:
    start: float
    end: float
    readings: Counter[str] = field(default_factory=Counter)

    @property
    def text(self) -> str:
        return max(self.readings, key=lambda text: self.readings[text] * len(text))


def _is_the_same(earlier: str, text: str) -> bool:
    """It may be misread by a letter, or be typed out bit by bit. `Step 1` is not `Step 2`."""
    earlier, text = utils.default_process(earlier), utils.default_process(text)
    misread = fuzz.ratio(earlier, text) >= _SAME and Levenshtein.distance(earlier, text) <= 1 + len(text) // 25
    return text.startswith(earlier) or (misread and re.findall(r"\d", earlier) == re.findall(r"\d", text))


def _logos(lines: list[_Line], length: float) -> list[str]:
    """A logo is misread in many ways against a moving picture, so loose likeness counts."""
    lasting = Counter[str]()
    for line in lines:
        lasting[line.text] += round(line.end - line.start)

    def shown(text: str) -> int:
        return sum(time for other, time in lasting.items() if _is_a_reading_of(text, other))

    return [text for text, time in lasting.most_common(5) if shown(text) >= _A_LOGO * length and 3 * time >= length]


def _is_a_reading_of(logo: str, text: str) -> bool:
    return bool(fuzz.ratio(logo, text, processor=utils.default_process) >= _SAME)


def read_screen(path: Path) -> tuple[Cue, ...]:
    """Lines that appear together make a cue. One that never leaves is a logo."""
    lines, showing, length = list[_Line](), list[_Line](), 0.0
    try:
        for time, texts in _readings(path):
            showing, length = [line for line in showing if line.end >= time - _EVERY], time + _EVERY
            for text in texts:
                line = next((one for one in showing if one.end < length and _is_the_same(one.text, text)), None)
                if not line:
                    lines.append(line := _Line(time, time))
                    showing.append(line)
                line.readings[text] += 1
                line.end = length
    except av.FFmpegError as error:
        raise Unplayable(f"it is damaged at {length:.0f} s ({error.strerror})") from None
    logos = _logos(lines, length)
    captions = (line for line in lines if not any(_is_a_reading_of(logo, line.text) for logo in logos))
    return tuple(
        Cue(round(start, 3), round(max(line.end for line in own), 3), " ".join(line.text for line in own))
        for start, own in map_reduce(captions, attrgetter("start")).items()
    )
