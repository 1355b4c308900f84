"""Cutting a recording into pieces of a few minutes, so that memory stays flat, and running Whisper on one of them."""

import shutil
import threading
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import av
import numpy as np

from scriptgraph.compute import cores
from scriptgraph.errors import ScriptgraphError
from scriptgraph.files.hub import Snapshot, converted, fetch, quieten_transformers
from scriptgraph.params import SpeechParams
from scriptgraph.records import Cue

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


_UNSURE, _NO_SPEECH, _LOOPING = -1.0, 0.6, 2.4  # Whisper's own marks of invented words
_busy = threading.Lock()  # one piece at a time, on every core


def _convert(model: Snapshot, folder: Path) -> None:
    """From the weights of `openai/whisper-*` to those that CTranslate2 loads."""
    from ctranslate2.converters import TransformersConverter

    quieten_transformers()
    try:
        TransformersConverter(str(model.folder)).convert(str(folder), quantization="float16")
        for file in ("tokenizer.json", "preprocessor_config.json"):
            shutil.copyfile(model.folder / file, folder / file)
    except (ValueError, FileNotFoundError) as error:
        raise ScriptgraphError(f"{model.name} is not a Whisper model ({error}). Check speech.model.") from None


@cache
def _model(name: str, revision: str) -> Any:
    from faster_whisper import WhisperModel

    snapshot = fetch(name, revision)
    if not ((folder := snapshot.folder) / "model.bin").exists():
        folder = converted(name, f"whisper-1-{snapshot.revision}", partial(_convert, snapshot))
    # Not its batched pipeline, which loses the words after a chunk's last timestamp.
    return WhisperModel(str(folder), "auto", compute_type="auto", cpu_threads=cores())


def transcribe_piece(params: SpeechParams, start: float, sound: np.ndarray) -> list[Cue]:
    """Only stretches in which a voice is detected reach Whisper, which would put words to music and silence."""
    with _busy:
        try:
            segments, _ = _model(params.model, params.revision).transcribe(
                sound.astype(np.float32) / 2**15,
                language=params.language,
                task="translate" if params.translate else "transcribe",
                beam_size=1,
                vad_filter=True,
            )
        except ValueError as error:
            raise ScriptgraphError(f"params.yaml, speech.language: {error}. Give a code such as en, or null.") from None
        spoken = [one for one in segments if any(map(str.isalnum, one.text)) and one.compression_ratio < _LOOPING]
    sure = (one for one in spoken if one.avg_logprob >= _UNSURE or one.no_speech_prob <= _NO_SPEECH)
    return [
        Cue(round(start + one.start, 3), round(start + max(one.end, one.start), 3), one.text.strip()) for one in sure
    ]
