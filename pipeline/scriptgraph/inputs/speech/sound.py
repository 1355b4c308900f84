"""A recording's sound on the player's timeline, in pieces of a few minutes so that memory stays flat."""

from array import array
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import Any

import av
import numpy as np

from scriptgraph.inputs.media import open_media, origin

RATE = 16_000  # samples a second, as Whisper wants them
Piece = tuple[float, np.ndarray]  # its start in seconds, and its 16-bit samples
_PIECE_SAMPLES = 240 * RATE
_CUT_WITHIN_SAMPLES = 20 * RATE  # of a piece's end
_PAUSE_SAMPLES = RATE // 4
_MIN_VOICE_SAMPLES = 3 * RATE
_JITTER_SECONDS = 0.25
_MAX_PADDING_SECONDS = 60  # after a longer gap a new piece starts
_MAX_GAP_SECONDS = 3600  # in a broadcast stream, a longer jump is the clock of another file that was joined to it
_WITHOUT_TIMESTAMPS = ("mp3", "aac", "ac3", "eac3")  # FFmpeg guesses theirs from the first frame
_MAX_BAD_PACKETS = 2
_MAX_TAG_PACKETS = 100  # between joined files without timestamps, their tags fail to decode
_OGG_BEGINS = b"OggS\0\2"


class Unplayable(Exception):
    """A recording whose sound is not all to be had. The message says why."""


def count_pieces(path: Path) -> int:
    """About how many there will be, by the file's own account of its length."""
    with suppress(av.FFmpegError), open_media(path) as container:
        return 1 + (container.duration or 0) * RATE // av.time_base // _PIECE_SAMPLES
    return 0


def _frames(path: Path, track: int) -> Iterator[tuple[Any, Any]]:
    """Each with its container. FFmpeg stops at an Ogg stream that is unlike the one before, so that is opened anew."""
    offset = 0
    faults = 0
    while True:
        with open_media(path, offset) as container:
            kind = container.format.name
            try:
                for packet in container.demux(audio=track):
                    offset = max(offset, packet.pos or 0)
                    try:
                        for frame in packet.decode():
                            yield container, frame
                    except av.InvalidDataError:
                        faults += 1
                break
            except av.error.PatchWelcomeError:
                with path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as data:
                    offset = data.find(_OGG_BEGINS, offset + 1)
                if offset < 0:
                    raise
    if faults > (_MAX_TAG_PACKETS if kind in _WITHOUT_TIMESTAMPS else _MAX_BAD_PACKETS):
        raise ValueError("some of its sound is lost")


def _mono(frames: Iterable[tuple[float, Any]]) -> Iterator[Piece]:
    """One channel at `RATE`, whatever each frame has. Channels in opposite phase are subtracted, not added."""
    agreement = 0.0  # a fading sum of left * right
    for (_, layout, _), alike in groupby(frames, lambda one: (one[1].format.name, one[1].layout.name, one[1].rate)):
        resampler = av.AudioResampler("s16p", "mono" if layout in ("mono", "1 channels") else "stereo", RATE)
        for time, frame in alike:
            for part in resampler.resample(frame):
                left, right = part.to_ndarray()[[0, -1]].astype(np.float32)
                agreement = 0.98 * agreement + left @ right
                yield time, np.asarray((left + right if agreement >= 0 else left - right) / 2, np.int16)


def _timed_frames(path: Path, track: int) -> Iterator[tuple[float, Any]]:
    """The stream's timestamps count. Where they start again, as in joined files, time goes on."""
    shift = 0.0
    time = 0.0
    last = None
    for container, frame in _frames(path, track):
        stamp = frame.time
        if stamp is not None and container.format.name not in _WITHOUT_TIMESTAMPS:
            may_jump = container.format.flags & av.format.Flags.ts_discont.value
            if last is None:
                shift = -origin(container)
            elif stamp < last - _JITTER_SECONDS or (may_jump and stamp + shift > time + _MAX_GAP_SECONDS):
                shift = time - stamp
            time = stamp + shift
            last = stamp
        yield time, frame
        time += frame.samples / frame.rate


def _quietest(sound: np.ndarray) -> int:
    """Where to cut a piece so as to split no word: the quietest moment near its end."""
    first = _PIECE_SAMPLES - _CUT_WITHIN_SAMPLES
    loudness = np.abs(sound[first:_PIECE_SAMPLES], dtype=float).reshape(-1, _PAUSE_SAMPLES).sum(axis=1)
    return first + int((loudness.argmin() + 0.5) * _PAUSE_SAMPLES)


def pieces(path: Path, track: int = 0) -> Iterator[Piece]:
    """The sound of one track. If it is damaged, `Unplayable` is raised after all that could be decoded."""
    held = array("h")
    start = 0.0
    fault = ""
    try:
        for time, samples in _mono(_timed_frames(path, track)):
            gap = time - start - len(held) / RATE
            if not -4 * _JITTER_SECONDS < gap < _MAX_PADDING_SECONDS:
                if held:
                    yield start, np.array(held)
                del held[:]
                start = max(time, 0)
            elif gap > _JITTER_SECONDS:
                held.extend([0] * round(gap * RATE))
            held.frombytes(samples.tobytes())
            if len(held) >= _PIECE_SAMPLES:
                cut = _quietest(np.array(held))
                yield start, np.array(held[:cut])
                del held[:cut]
                start += cut / RATE
    except (av.FFmpegError, ValueError) as error:
        fault = f"it is damaged by {start + len(held) / RATE:.0f} s ({getattr(error, 'strerror', error)})"
    if held:
        yield start, np.array(held)
    if fault:
        raise Unplayable(fault)


def voiced(sound: np.ndarray) -> np.ndarray:
    """The stretches that have a voice, joined, from -1 to 1."""
    from faster_whisper.vad import get_speech_timestamps

    scaled = sound.astype(np.float32) / 2**15
    return np.concatenate([scaled[:0], *(scaled[one["start"] : one["end"]] for one in get_speech_timestamps(scaled))])


def _voice_in(path: Path, track: int) -> int:
    """Up to `_MIN_VOICE_SAMPLES`."""
    found = 0
    with suppress(Unplayable):
        for _, sound in pieces(path, track):
            found += len(voiced(sound))
            if found >= _MIN_VOICE_SAMPLES:
                return _MIN_VOICE_SAMPLES
    return found


def choose_track(path: Path) -> tuple[int, str]:
    """The default sound track, unless only another has a voice; and, among several, a note that says which."""
    try:
        with open_media(path) as container:
            is_default = [one.disposition & av.stream.Disposition.default for one in container.streams.audio]
    except av.FFmpegError as error:
        raise Unplayable(f"it is damaged at 0 s ({error.strerror})") from None
    if not is_default:
        raise Unplayable("it has no sound")
    if len(is_default) == 1:
        return 0, ""
    tracks = sorted(range(len(is_default)), key=lambda track: not is_default[track])
    track = max(tracks, key=lambda track: _voice_in(path, track))
    why = "the default" if track == tracks[0] else "since the default has no voice"
    return track, f"took sound track {track + 1} of {len(tracks)}, {why}"
