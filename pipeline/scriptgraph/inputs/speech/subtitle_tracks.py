"""Subtitles that a recording holds as a stream of text."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import av
from av.stream import Disposition

from scriptgraph.inputs.cues import RawCues, make_cues
from scriptgraph.inputs.files import Skipped
from scriptgraph.inputs.media import open_media, origin
from scriptgraph.records import Cue

_MIN_LETTER_SHARE = 0.6  # a drone writes its height and speed into subtitles
_ENGLISH = ("eng", "en", "und")  # `und` is undetermined


def _language(stream: Any) -> str:
    return (stream.language or "und")[:3].lower()


def _raw_cues(container: Any, stream: Any) -> RawCues:
    for packet in container.demux(stream):
        if packet.pts is not None:
            start = max(float(packet.pts * packet.time_base) - origin(container), 0)
            text = b"\n".join(getattr(one, "dialogue", b"") for one in packet.decode()).decode(errors="replace")
            yield start, start + (packet.duration or 0) * packet.time_base, text


def embedded_subtitles(path: Path, only_english: bool) -> tuple[Cue, ...]:
    """English ones, or those in the language that is spoken. Forced ones hold only a few of the words."""
    with suppress(av.FFmpegError), open_media(path) as container:  # damage is reported with the sound
        spoken = set() if only_english else set(map(_language, container.streams.audio)) or {"und"}
        ranks = {
            one: (_language(one) in _ENGLISH, one.disposition & Disposition.default)
            for one in container.streams.subtitles
            if one.codec_context and one.codec.text_sub and not one.disposition & Disposition.forced
            if "und" in spoken or _language(one) in (*_ENGLISH, *spoken)
        }
        if ranks:
            cues = make_cues(_raw_cues(container, max(ranks, key=ranks.__getitem__)), path, Skipped())
            text = "".join(cue.text for cue in cues).replace(" ", "")
            if len(re.findall(r"[A-Za-z]|[^\0-~]", text)) >= _MIN_LETTER_SHARE * len(text):
                return cues
    return ()
