"""Running Whisper on one piece of sound."""

import shutil
import threading
from collections import Counter
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from more_itertools import split_when

from scriptgraph.compute import cores, device_setting, open_in_ctranslate2
from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs.speech.sound import RATE, voiced
from scriptgraph.params import SpeechParams
from scriptgraph.records import Cue
from scriptgraph.storage.hub import Snapshot, converted, fetch, prepare_transformers

# Whisper's own marks of invented words
_MIN_LOG_PROBABILITY = -1.0
_MAX_NO_SPEECH_CHANCE = 0.6
_REPETITIVE_RATIO = 2.4  # of compression. True speech reaches it when it repeats a pattern.
_LOOPING_RATIO = 6.0  # from which Whisper decodes again
_MAX_WORDS_A_SECOND = 7
_MIN_PAUSE_SECONDS = 1.5  # between two words, for them to be in separate cues
_WINDOW_SAMPLES = 30 * RATE
_SHORT_SPEECH_SAMPLES = 8 * RATE  # which is listened to whole
_MIN_LANGUAGE_CHANCE = 0.8
_busy = threading.Lock()  # one piece at a time, on every core


def _convert(model: Snapshot, folder: Path) -> None:
    """From the weights of `openai/whisper-*` to those that CTranslate2 loads."""
    prepare_transformers()
    from ctranslate2.converters import TransformersConverter
    from transformers import WhisperFeatureExtractor

    try:
        TransformersConverter(str(model.folder)).convert(str(folder), quantization="float16")
        shutil.copyfile(model.folder / "tokenizer.json", folder / "tokenizer.json")
        # It reads either processor_config.json or preprocessor_config.json, and faster-whisper only the second.
        WhisperFeatureExtractor.from_pretrained(model.folder).to_json_file(folder / "preprocessor_config.json")
    except (ValueError, OSError) as error:
        raise ScriptgraphError(f"{model.name} is not a Whisper model ({error}). Check speech.model.") from None


def _opened(folder: Path, device: str) -> Any:
    from faster_whisper import WhisperModel

    # Not its batched pipeline, which loses the words after a chunk's last timestamp.
    model = WhisperModel(str(folder), device, compute_type="auto", cpu_threads=cores())
    if device == "cuda":
        model.encode(np.zeros((model.model.n_mels, 3000), np.float32))
    return model


@cache
def _model(name: str, revision: str, device: str) -> Any:
    snapshot = fetch(name, revision)
    if not ((folder := snapshot.folder) / "model.bin").exists():
        folder = converted(name, f"whisper-1-{snapshot.revision}", partial(_convert, snapshot))
    return open_in_ctranslate2("Whisper", device, partial(_opened, folder))


def weigh_languages(params: SpeechParams, sound: np.ndarray) -> Counter[str]:
    """Seconds of speech in each language. It listens from the middle, past any greeting, and elsewhere if unsure."""
    speech = voiced(sound)
    seconds = len(speech) / RATE
    if not seconds:
        return Counter()
    found = Counter[str]()
    with _busy:
        model = _model(params.model, params.revision, device_setting())
        if not model.model.is_multilingual:
            return Counter({"en": seconds})
        for share in (0.5, 0.75, 0.25) if len(speech) > _SHORT_SPEECH_SAMPLES else (0,):
            _, chance, chances = model.detect_language(speech[int(share * len(speech)) :][:_WINDOW_SAMPLES])
            found.update(dict(chances))
            if chance >= _MIN_LANGUAGE_CHANCE:
                break
    return Counter({language: seconds * total / found.total() for language, total in found.items()})


def _is_invented(segment: Any) -> bool:
    """A loop has more words than anybody could say in its time."""
    is_too_fast = len(segment.words) > _MAX_WORDS_A_SECOND * (segment.end - segment.start)
    is_doubtful = segment.avg_logprob < _MIN_LOG_PROBABILITY and segment.no_speech_prob > _MAX_NO_SPEECH_CHANCE
    return bool(is_doubtful or (is_too_fast and segment.compression_ratio > _REPETITIVE_RATIO))


def _cues(segment: Any, start: float) -> Iterator[Cue]:
    """Whisper hears the voiced stretches joined, so one of its segments may hold remarks that lie far apart."""
    for words in split_when(segment.words, lambda one, later: later.start - one.end > _MIN_PAUSE_SECONDS):
        text = "".join(word.word for word in words).strip()
        if any(map(str.isalnum, text)):
            begins = start + float(words[0].start)
            yield Cue(round(begins, 3), round(max(start + float(words[-1].end), begins), 3), text)


def transcribe_piece(params: SpeechParams, start: float, sound: np.ndarray) -> tuple[Cue, ...]:
    """Only stretches in which a voice is detected reach Whisper, which would put words to music and silence."""
    with _busy:
        try:
            segments, _ = _model(params.model, params.revision, device_setting()).transcribe(
                sound.astype(np.float32) / 2**15,
                language=params.language,
                task="translate" if params.translate else "transcribe",
                beam_size=1,
                vad_filter=True,
                word_timestamps=True,
                compression_ratio_threshold=_LOOPING_RATIO,
            )
        except ValueError as error:
            raise ScriptgraphError(f"params.yaml, speech.language: {error}. Give a code such as en, or null.") from None
        return tuple(cue for segment in segments if not _is_invented(segment) for cue in _cues(segment, start))
