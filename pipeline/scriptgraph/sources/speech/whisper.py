"""Running Whisper on one piece of sound, here or on a Dask worker."""

import shutil
import threading
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from scriptgraph.compute import cores
from scriptgraph.errors import ScriptgraphError
from scriptgraph.files.hub import Snapshot, converted, fetch, quieten_transformers
from scriptgraph.params import SpeechParams
from scriptgraph.records import Cue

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
        return [
            Cue(
                round(start + segment.start, 3), round(start + max(segment.end, segment.start), 3), segment.text.strip()
            )
            for segment in segments
            if any(map(str.isalnum, segment.text))
            and segment.compression_ratio < _LOOPING
            and not (segment.avg_logprob < _UNSURE and segment.no_speech_prob > _NO_SPEECH)
        ]
