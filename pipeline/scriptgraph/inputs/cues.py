"""Turning raw caption text into cues that hold each spoken word once."""

import html
import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain, pairwise
from typing import Any

from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs.files import Skipped
from scriptgraph.inputs.tables import seconds
from scriptgraph.records import Cue
from scriptgraph.text.headings import LEAD_IN
from scriptgraph.text.words import one_line

RawCues = Iterable[tuple[Any, Any, Any]]  # each start, end and text, as the file gives it
SECONDS_A_WORD = 0.4  # stands in for the times that a file lacks
MAX_CUES = 100_000  # about three days of speech
_MAX_TIME = 1e9  # so large because a time may yet prove to be milliseconds
_MARKUP = (
    r"(?i)</?(?:[abcipsuv]|lang|ruby|rt|font|span|div|em|strong|strike|mark|su[bp])(?:[ .][^<>]{0,200})?>"
    r"|<[\d:.]+>|\{\\[^{}]{0,50}\}|[\u200b\ufeff]"  # a word's time, SubStation's styles, marks of no width
)
_SOUNDS = re.compile(r"\[[^\[\]]{0,40}\]|[♪♫]|[\ud800-\udfff\x00-\x1f\x7f-\x9f\ufffe\uffff]")
_SPEAKER = re.compile(
    r"(?:>> ?|- )?(?P<name>[^\W\da-z][\w.'’-]*(?:,? (?:[^\Wa-z][\w.'’-]*|\([^()]{1,30}\)|van|von|de)){0,3}): "
)
_FLASH_SECONDS = 0.05  # rolling captions show a finished line again for a moment
_MAX_ROLLING_LINES = 10
_MAX_ROLLING_GAP_SECONDS = 0.5


def seconds_of(value: Any, where: str) -> float:
    """A time that a file gives as a number or as text. Messages name its place by `where`."""
    if isinstance(value, str):
        value = seconds(value, where)
    if type(value) not in (int, float) or not 0 <= value < _MAX_TIME:
        raise ScriptgraphError(f"{where}: {value!r:.40} is not a time. Give seconds from the video's start.")
    return round(float(value), 3)


def _lines(text: Any) -> list[str]:
    if text is None or text != text:  # pandas saves nothing as NaN
        return []
    # Each tool that handles a caption may escape it again, as in `didn&amp;#39;t`.
    plain = html.unescape(re.sub("&(?:amp;)+", "&", str(text)))
    lines = re.split(r"(?i)\n|</?br ?/?>", re.sub(_MARKUP, "", plain))
    return list(filter(None, (one_line(_SOUNDS.sub(" ", line)) for line in lines)))


def _without_speakers(cues: list[list[str]]) -> list[list[str]]:
    """`Anna: stir it` as `stir it`. A name is known by coming back, or by how it is written; `Tip: stir it` stays."""
    named = Counter(found["name"] for lines in cues for line in lines if (found := _SPEAKER.match(line)))

    def speech(line: str) -> str:
        found = _SPEAKER.match(line)
        if found and not LEAD_IN.match(found["name"]):
            name = found["name"]
            marked = name.isupper() or re.match(r"(?i)>>|- |speaker", line)
            if marked or named[name] > 1 or (named.total() >= len(cues) and " " in name):
                return line[found.end() :]
        return re.sub(r"^(?:>>|:)\s*", "", line)

    return [list(filter(None, map(speech, lines))) for lines in cues]


def make_cues(raw: RawCues, where: object, skipped: Skipped) -> tuple[Cue, ...]:
    """Cues in time order. One without an end lasts until the next. Messages name the file by `where`."""
    timed = []
    for number, ((first, last, text), following) in enumerate(pairwise(chain[Any](raw, [None])), 1):
        if number > MAX_CUES:
            raise ScriptgraphError(f"{where}: over the limit of {MAX_CUES:,} cues in a video. Split it.")
        place = f"{where}, cue {number}"
        start = seconds_of(first, place)
        if last is None:
            last = following[0] if following else start + len(str(text).split()) * SECONDS_A_WORD
        timed.append((start, max(start, seconds_of(last, place)), _lines(text)))
    cues: list[Cue] = []
    shown: list[str] = []
    shown_until = 0.0
    timed.sort(key=lambda cue: cue[0])
    for (start, end, _), lines in zip(timed, _without_speakers([lines for _, _, lines in timed])):
        # Rolling captions show the last lines again above the new one. Said again after a pause, a line is new.
        rolling = shown[-_MAX_ROLLING_LINES:] if start <= shown_until + _MAX_ROLLING_GAP_SECONDS else []
        repeated = max(count for count in range(len(rolling) + 1) if lines[:count] == rolling[len(rolling) - count :])
        if lines[repeated:]:
            cues.append(Cue(start, end, " ".join(lines[repeated:])))
        elif lines and start >= shown_until - _FLASH_SECONDS and end - start > _FLASH_SECONDS:
            cues[-1] = Cue(cues[-1].start, end, cues[-1].text)  # the same words, with the next one highlighted
        elif not lines:
            skipped.add("cue without speech", where)
        shown = lines
        shown_until = end
    return tuple(cues)
