"""Transcription beside the transformers pipeline, both with whisper-base. `long` measures memory on three hours."""

import sys
import time
import wave
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from rapidfuzz.distance import Levenshtein

from benchmarks.common import DATA, measured, show
from scriptgraph.sources.opening import Skipped
from scriptgraph.sources.speech.whisper import RATE, pieces
from scriptgraph.sources.subtitles import read_srt, read_vtt
from scriptgraph.text.words import words

_MODEL, _AUDIO = "openai/whisper-base", DATA / "audio/linux-commands.en.ogg"


def _error_rate(text: str) -> float:
    true = words(" ".join(cue.text for cue in read_srt(DATA / "audio/linux-commands.reference.srt", Skipped())))
    return Levenshtein.distance(true, words(text)) / len(true)


def _ours(audio: Path, *settings: str) -> tuple[dict[str, float], str]:
    with TemporaryDirectory() as out:
        flags = (f"--set=speech.{setting}" for setting in (f"model={_MODEL}", *settings))
        cost = measured("scriptgraph", "transcribe", audio, "--out", out, *flags)
        return cost, " ".join(cue.text for cue in read_vtt(next(Path(out).iterdir()), Skipped()))


def _theirs() -> dict[str, float]:
    """Timed from the import on, as our command is."""
    began = time.perf_counter()
    from transformers import pipeline

    sound = np.concatenate([piece for _, piece in pieces(_AUDIO)]).astype(np.float32) / 2**15
    text = pipeline("automatic-speech-recognition", _MODEL)(sound, return_timestamps=True)["text"]
    return {"seconds": time.perf_counter() - began, "word_error_rate": _error_rate(text)}


def side_by_side() -> None:
    _ours(DATA / "audio/muffins.mp4")  # converts the model, once on a machine
    cost, text = _ours(_AUDIO)
    rows = {"transformers": _theirs(), "scriptgraph": cost | {"word_error_rate": _error_rate(text)}}
    rows["scriptgraph"]["share_of_the_time"] = cost["seconds"] / rows["transformers"]["seconds"]
    show("Twelve minutes of English", rows)


def long() -> None:
    """Generated: the recording at the start and the end, with silence between."""
    sound = np.concatenate([piece for _, piece in pieces(_AUDIO)])
    with TemporaryDirectory() as folder:
        with wave.open(str(path := Path(folder, "long.wav")), "wb") as file:
            file.setparams((1, 2, RATE, 0, "NONE", ""))
            for part in (sound, np.zeros(3 * 3600 * RATE - 2 * len(sound), np.int16), sound):
                file.writeframes(part.tobytes())
        show("Three hours", {"scriptgraph": _ours(path)[0]})


if __name__ == "__main__":
    long() if sys.argv[1:] == ["long"] else side_by_side()
