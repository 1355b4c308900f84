"""A recording's sound, a few minutes at a time, so that memory stays flat however long it is."""

from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np

RATE = 16_000  # samples a second, as Whisper wants them
_PIECE, _LEEWAY, _HUSH = 240 * RATE, 20 * RATE, RATE // 4


class Unplayable(Exception):
    """A recording with no sound to be had. The message says why."""


def count_pieces(path: Path) -> int:
    """About how many there will be, by the file's own account of its length."""
    try:
        with av.open(str(path.resolve()), metadata_errors="ignore") as container:
            return 1 + (container.duration or 0) * RATE // av.time_base // _PIECE
    except av.FFmpegError:
        return 0


def _samples(path: Path) -> Iterator[np.ndarray]:
    # An absolute path, since FFmpeg would take a name such as `concat:a` for a protocol.
    with av.open(str(path.resolve()), metadata_errors="ignore", options={"protocol_whitelist": "file"}) as container:
        if not container.streams.audio:
            raise Unplayable("it has no sound")
        resampler = av.AudioResampler("s16", "mono", RATE)
        for frame in container.decode(audio=0):
            yield from (part.to_ndarray()[0] for part in resampler.resample(frame))
        yield from (part.to_ndarray()[0] for part in resampler.resample(None))


def _quietest(sound: np.ndarray) -> int:
    """Where to cut a piece so as to split no word: the quietest moment near its end."""
    loudness = np.abs(sound[_PIECE - _LEEWAY : _PIECE].astype(float)).reshape(-1, _HUSH).sum(axis=1)
    return _PIECE - _LEEWAY + int(loudness.argmin()) * _HUSH + _HUSH // 2


def pieces(path: Path) -> Iterator[tuple[float, np.ndarray]]:
    """Each piece's start in seconds, and its 16-bit samples."""
    held: list[np.ndarray] = []
    start = count = 0
    try:
        for samples in _samples(path):
            held.append(samples)
            count += len(samples)
            if count >= _PIECE:
                cut = _quietest(sound := np.concatenate(held))
                yield start / RATE, sound[:cut]
                held, start, count = [sound[cut:]], start + cut, count - cut
    except (av.FFmpegError, ValueError) as error:
        raise Unplayable(
            f"it is damaged at {(start + count) / RATE:.0f} s ({getattr(error, 'strerror', error)})"
        ) from None
    if count:
        yield start / RATE, np.concatenate(held)
