"""Running Whisper on one piece of sound, here or on a Dask worker."""

import shutil
import threading
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from platformdirs import user_cache_path

from scriptgraph.compute import cores
from scriptgraph.errors import ScriptgraphError
from scriptgraph.files.disk import replacing
from scriptgraph.files.hub import fetch, quieten_transformers
from scriptgraph.params import SpeechParams
from scriptgraph.progress import log
from scriptgraph.records import Cue

_UNSURE, _NO_SPEECH, _LOOPING = -1.0, 0.6, 2.4  # Whisper's own marks of invented words
_busy = threading.Lock()  # one piece at a time, on every core


def _converted(source: Path, revision: str, name: str) -> Path:
    """A folder that CTranslate2 can load. `openai/whisper-*` weights are converted once on each machine."""
    if (source / "model.bin").exists():
        return source
    folder = user_cache_path("scriptgraph", ensure_exists=True) / f"whisper-1-{revision}"
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            log.info("Converting %s for faster-whisper, once", name)
            from ctranslate2.converters import TransformersConverter

            quieten_transformers()
            with replacing(folder) as partial:
                try:
                    TransformersConverter(str(source)).convert(str(partial), quantization="float16")
                    for file in ("tokenizer.json", "preprocessor_config.json"):
                        shutil.copyfile(source / file, partial / file)
                except (ValueError, FileNotFoundError) as error:
                    raise ScriptgraphError(f"{name} is not a Whisper model ({error}). Check speech.model.") from None
    return folder


def device() -> str:
    import ctranslate2

    return "cuda" if ctranslate2.get_cuda_device_count() else "cpu"


@cache
def _model(name: str, revision: str) -> Any:
    from faster_whisper import WhisperModel

    snapshot = fetch(name, revision)
    folder = _converted(snapshot.folder, snapshot.revision, name)
    precision = "int8" if device() == "cpu" else "auto"
    # Not its batched pipeline, which loses the words after a chunk's last timestamp.
    return WhisperModel(str(folder), device(), compute_type=precision, cpu_threads=cores())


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
