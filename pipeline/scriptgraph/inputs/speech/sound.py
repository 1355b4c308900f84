"""A recording's sound on the player's timeline, in pieces of a few minutes so that memory stays flat."""

from collections.abc import Iterator
from contextlib import suppress
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import Any

import av
import numpy as np

from scriptgraph.inputs.media import open_media

RATE = 16_000  # samples a second, as Whisper wants them
Piece = tuple[float, np.ndarray]  # its start in seconds, and its 16-bit samples
_PIECE = 240 * RATE
_LEEWAY = 20 * RATE
_HUSH = RATE // 4
# seconds; after a longer gap a new piece starts
_JITTER = 0.25
_LONGEST_PADDING = 60
_LONGEST_GAP = 3600  # in a broadcast stream, a longer jump is the clock of another file that was joined to it
_BARE = ("mp3", "aac", "ac3", "eac3")  # formats that hold no timestamps; FFmpeg guesses them from the first frame
# packets that may fail to decode; between joined bare files, tags do
_GLITCHES = 2
_TAGS = 100
_OGG_BEGINS = b"OggS\0\2"


class Unplayable(Exception):
    """A recording whose sound is not all to be had. The message says why."""


def origin(container: Any) -> float:
    """The timestamp that a player shows as 0:00."""
    return float((container.start_time or 0) / av.time_base)


def count_pieces(path: Path) -> int:
    """About how many there will be, by the file's own account of its length."""
    try:
        with open_media(path) as container:
            return int(1 + (container.duration or 0) * RATE // av.time_base // _PIECE)
    except av.FFmpegError:
        return 0


def _frames(path: Path, track: int) -> Iterator[tuple[Any, Any]]:
    """Each with its container. FFmpeg stops at an Ogg stream that is unlike the one before, so that is opened anew."""
    offset = 0
    faults = 0
    while offset >= 0:
        with open_media(path, offset) as container:
            at = offset
            kind = container.format.name
            try:
                for packet in container.demux(audio=track):
                    at = max(at, packet.pos or 0)
                    try:
                        yield from ((container, frame) for frame in packet.decode())
                    except av.InvalidDataError:
                        faults += 1
                offset = -1
            except av.error.PatchWelcomeError:
                with path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as data:
                    if kind != "ogg" or (offset := data.find(_OGG_BEGINS, at + 1)) < 0:
                        raise
    if faults > (_TAGS if kind in _BARE else _GLITCHES):
        raise Unplayable("it is damaged, and some of its sound is lost")


class _Mixer:
    """To one channel at `RATE`, whatever each frame has. Channels in opposite phase are subtracted, not added."""

    def __init__(self) -> None:
        self._kind: object = None
        self._resampler: Any = None
        self._agreement = 0.0  # a fading sum of left * right

    def _mono(self, frame: Any) -> np.ndarray:
        if frame.layout.nb_channels == 1:
            return np.asarray(frame.to_ndarray()[0])
        left, right = frame.to_ndarray().astype(np.float32)
        self._agreement = 0.98 * self._agreement + float(left @ right)
        return np.asarray((left + right if self._agreement >= 0 else left - right) / 2, np.int16)

    def __call__(self, frame: Any) -> list[np.ndarray]:
        """Given no frame, it gives what it still holds."""
        kind = frame and (frame.format.name, frame.layout.name, frame.sample_rate)
        parts = list[Any]()
        if kind != self._kind:
            parts = self._resampler.resample(None) if self._resampler else []
            layout = "mono" if frame and frame.layout.nb_channels == 1 else "stereo"
            self._kind = kind
            self._resampler = av.AudioResampler("s16p", layout, RATE)
        return list(map(self._mono, [*parts, *(self._resampler.resample(frame) if frame else ())]))


def _timed_samples(path: Path, track: int) -> Iterator[tuple[float, np.ndarray]]:
    """The stream's timestamps count. Where they start again, as in joined files, time goes on."""
    mix = _Mixer()
    shift = 0.0
    end = 0.0
    last = None
    for container, frame in _frames(path, track):
        if (stamp := frame.time) is not None and container.format.name not in _BARE:
            may_jump = container.format.flags & av.format.Flags.ts_discont.value
            if last is None:
                shift = -origin(container)
            elif stamp < last - _JITTER or (may_jump and stamp + shift > end + _LONGEST_GAP):
                shift = end - stamp
            end = stamp + shift
            last = stamp
        start = end
        end = end + frame.samples / frame.sample_rate
        yield from ((start, part) for part in mix(frame))
    yield from ((end, part) for part in mix(None))


def _quietest(sound: np.ndarray) -> int:
    """Where to cut a piece so as to split no word: the quietest moment near its end."""
    loudness = np.abs(sound[_PIECE - _LEEWAY : _PIECE].astype(float)).reshape(-1, _HUSH).sum(axis=1)
    return _PIECE - _LEEWAY + int(loudness.argmin()) * _HUSH + _HUSH // 2


def pieces(path: Path, track: int = 0) -> Iterator[Piece]:
    held: list[np.ndarray] = []
    start = 0.0
    count = 0
    fault = ""
    try:
        for time, samples in _timed_samples(path, track):
            gap = time - start - count / RATE
            if not -4 * _JITTER < gap < _LONGEST_PADDING:
                yield from [(start, np.concatenate(held))] if held else []
                held = []
                start = max(time, 0)
                count = 0
            elif gap > _JITTER:
                samples = np.r_[np.zeros(round(gap * RATE), np.int16), samples]
            held.append(samples)
            count += len(samples)
            if count >= _PIECE:
                cut = _quietest(sound := np.concatenate(held))
                yield start, sound[:cut]
                held = [sound[cut:]]
                start = start + cut / RATE
                count = count - cut
    except (av.FFmpegError, ValueError) as error:
        fault = f"it is damaged at {start + count / RATE:.0f} s ({getattr(error, 'strerror', error)})"
    except Unplayable as error:
        fault = str(error)
    if count:
        yield start, np.concatenate(held)
    if fault:
        raise Unplayable(fault)


def voiced(sound: np.ndarray) -> np.ndarray:
    """The stretches that have a voice, joined, from -1 to 1."""
    from faster_whisper.vad import get_speech_timestamps

    scaled = sound.astype(np.float32) / 2**15
    return np.concatenate([scaled[:0], *(scaled[one["start"] : one["end"]] for one in get_speech_timestamps(scaled))])


_A_VOICE = 3 * RATE  # samples


def _voice_in(path: Path, track: int) -> int:
    """Up to `_A_VOICE`."""
    found = 0
    with suppress(Unplayable):
        for _, sound in pieces(path, track):
            if (found := found + len(voiced(sound))) >= _A_VOICE:
                return _A_VOICE
    return found


def choose_track(path: Path) -> tuple[int, str]:
    """The default sound track, unless only another has a voice; and, among several, a note that says which."""
    try:
        with open_media(path) as container:
            is_default = [bool(one.disposition & av.stream.Disposition.default) for one in container.streams.audio]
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
