"""Transcription, with whisper-base unless a part says otherwise. Arguments name the parts, which are its functions."""

import sys
import wave
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from more_itertools import chunked
from rapidfuzz.distance import Levenshtein

from benchmarks.common import DATA, ROOT, ffmpeg, measured, show
from scriptgraph.inputs.captions import read_captions
from scriptgraph.inputs.files import Skipped
from scriptgraph.inputs.speech.sound import RATE, pieces
from scriptgraph.networks.encoder import Encoder
from scriptgraph.params import load_params
from scriptgraph.text.words import english_share, words

_MODEL = "openai/whisper-base"
_AUDIO = DATA / "audio/linux-commands.en.ogg"
_REFERENCE = DATA / "audio/linux-commands.reference.srt"


def _said(captions: Path, until: float = float("inf")) -> str:
    (video,) = read_captions([captions], Skipped())
    return " ".join(cue.text for cue in video.cues if cue.start < until)


def _error_rate(text: str) -> float:
    true = words(_said(_REFERENCE))
    return Levenshtein.distance(true, words(text)) / len(true)


def _ours(audio: Path, *settings: str) -> tuple[dict[str, float], str]:
    with TemporaryDirectory() as out:
        flags = (f"--set=speech.{setting}" for setting in (f"model={_MODEL}", *settings))
        cost = measured(
            sys.executable, "-m", "scriptgraph", "transcribe", audio, "--out", out, *flags, cwd=ROOT / "pipeline"
        )
        return cost, _said(next(Path(out).iterdir()))


def _scored(audio: Path, *settings: str) -> dict[str, float]:
    _ours(DATA / "audio/muffins.mp4", *settings)  # converts the model, once on a machine
    cost, text = _ours(audio, *settings)
    return cost | {"word_error_rate": _error_rate(text)}


def base_model() -> None:
    show("Twelve minutes of English", {_MODEL: _scored(_AUDIO)})


def default_model() -> None:
    show("Twelve minutes of English", {"the default model": _scored(_AUDIO, f"model={load_params().speech.model}")})


def hindi() -> None:
    """The same tutorial in Hindi, of which the first three minutes are taken, against the English captions."""
    reference = _said(_REFERENCE, until=180)
    unrelated = _said(DATA / "audio/muffins.reference.vtt")
    multilingual = {
        "encoder.model": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "encoder.revision": "main",
    }
    embed = Encoder(load_params(None, multilingual).encoder)
    rows = {}
    with TemporaryDirectory() as folder:
        ffmpeg(DATA / "audio/linux-commands.hi.ogg", "-t", 180, part := Path(folder, "hindi.wav"))
        for translate in ("true", "false"):
            cost, text = _ours(part, f"model={load_params().speech.model}", f"translate={translate}")
            said, true, other = (
                embed([" ".join(some) for some in chunked(one.split(), 20)]) for one in (text, reference, unrelated)
            )
            likeness = {
                name: float((said @ own.T).max(axis=1).mean()) for name, own in (("cosine", true), ("control", other))
            }
            rows[f"translate: {translate}"] = (
                cost | {"words": len(text.split()), "english": english_share(text)} | likeness
            )
    show("Hindi: each twenty words beside the likest of the reference's, or of another video's", rows)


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
    parts = {part.__name__: part for part in (base_model, default_model, hindi, long)}
    for name in sys.argv[1:] or parts:
        parts[name]()
