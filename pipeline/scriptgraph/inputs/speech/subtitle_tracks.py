"""Subtitles that a recording holds as a stream of text."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import av

from scriptgraph.inputs.cues import make_cues
from scriptgraph.inputs.files import Skipped
from scriptgraph.inputs.media import open_media
from scriptgraph.inputs.speech.sound import origin
from scriptgraph.records import Cue

_WORDY = 0.6  # of its characters are letters; a drone writes its height and speed into subtitles


def _language(stream: Any) -> str:
    return str(stream.language or "und")[:3].lower().replace("und", "")


def _rank(stream: Any) -> tuple[bool, bool]:
    return _language(stream) not in ("eng", "en", ""), not stream.disposition & av.stream.Disposition.default


def _raw_cues(container: Any, stream: Any) -> Iterator[tuple[float, float, str]]:
    for packet in container.demux(stream):
        if packet.pts is not None:
            start = max(float(packet.pts * packet.time_base) - origin(container), 0)
            lines = (one.dialogue.decode(errors="replace") for one in packet.decode() if hasattr(one, "dialogue"))
            yield start, start + float((packet.duration or 0) * packet.time_base), "\n".join(lines)


def embedded_subtitles(path: Path, only_english: bool) -> tuple[Cue, ...]:
    """English ones, or those in the language that is spoken. Forced ones hold only a few of the words."""
    with suppress(av.FFmpegError), open_media(path) as container:  # damage is reported with the sound
        spoken = set() if only_english else set(map(_language, container.streams.audio)) or {""}
        texts = (one for one in container.streams.subtitles if one.codec_context and one.codec.text_sub)
        whole = [one for one in texts if not one.disposition & av.stream.Disposition.forced]
        if fitting := [one for one in whole if not _rank(one)[0] or spoken & {"", _language(one)}]:
            cues = make_cues(_raw_cues(container, min(fitting, key=_rank)), path, Skipped())
            text = "".join(cue.text.replace(" ", "") for cue in cues)
            return (
                cues if sum(not (mark.isascii() and not mark.isalpha()) for mark in text) >= _WORDY * len(text) else ()
            )
    return ()
