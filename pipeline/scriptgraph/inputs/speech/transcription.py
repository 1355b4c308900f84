"""A recording's words, by way of the cache: its own subtitles, or else its speech, or else the text on its picture.

Workers get pieces of sound, so they need no shared disk.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from itertools import chain
from pathlib import Path

from pydantic import TypeAdapter

from scriptgraph.compute import ahead
from scriptgraph.inputs.tracks import part_with_picture
from scriptgraph.params import SpeechParams
from scriptgraph.progress import log, progress
from scriptgraph.records import Cue, Video
from scriptgraph.storage.cache import Cache, digest, digest_files
from scriptgraph.storage.hub import fetch
from scriptgraph.storage.versions import TRANSCRIPTS, result_key

_PIECES_IN_FLIGHT = 8
_LANGUAGE_SECONDS = 60  # of speech, from which the language is chosen
_MAX_HELD_PIECES = 8  # until it is chosen
_MAX_STRAY_WORDS = 8  # as a song or a greeting leaves in a video that is told by its captions
_NO_SPEECH = "it has no speech, only music or silence"
_TO_READ_IT = "To read captions that are drawn on its picture, install the `ocr` extra: pip install '.[ocr]'"


@dataclass(frozen=True, slots=True)
class Transcript:
    cues: tuple[Cue, ...] = ()
    fault: str = ""  # why it has no words, or not all of them
    note: str = ""  # where its words are from, if there was a choice
    on_screen: bool = False

    @property
    def damaged(self) -> bool:
        return self.fault.startswith("it is damaged")

    @property
    def words(self) -> int:
        return sum(len(cue.text.split()) for cue in self.cues)

    def of(self, video: Video) -> Video:
        damage = self.fault if self.damaged and not self.cues else ""
        return replace(video, cues=self.cues, on_screen=self.on_screen, damage=damage)


_STORED = TypeAdapter(Transcript)


def _start(file: Path, params: SpeechParams, executor: Executor) -> Iterator[Future[tuple[Cue, ...]] | Transcript]:
    """Its pieces, and then all else that there is to say of it."""
    from scriptgraph.inputs.speech import sound, subtitle_tracks, whisper

    if cues := subtitle_tracks.embedded_subtitles(file, params.translate):
        yield Transcript(cues, note="took the subtitles that it holds")
        return
    ending = Transcript()

    def pieces() -> Iterator[sound.Piece]:
        nonlocal ending
        try:
            track, note = sound.choose_track(file)
            ending = Transcript(note=note)
            yield from sound.pieces(file, track)
        except sound.Unplayable as error:
            ending = replace(ending, fault=str(error))

    later = pieces()
    held = []
    languages = Counter[str]()
    for piece in () if params.language else later:
        if heard := executor.submit(whisper.weigh_languages, params, piece[1]).result():
            held.append(piece)
            languages += heard
        if languages.total() >= _LANGUAGE_SECONDS or len(held) >= _MAX_HELD_PIECES:
            break
    if languages:
        params = params.model_copy(update={"language": languages.most_common()[0][0]})
    for piece in chain(held, later):
        yield executor.submit(whisper.transcribe_piece, params, *piece)
    yield ending


def _transcribe(params: SpeechParams, executor: Executor, total: int, files: list[Path]) -> Iterator[bytes]:
    from scriptgraph.inputs.speech.sound import count_pieces

    log.info("Transcribing %d of %d recordings", len(files), total)
    started = ahead((part for file in files for part in _start(file, params, executor)), _PIECES_IN_FLIGHT)
    cues = tuple[Cue, ...]()
    for part in progress(started, "pieces of sound", sum(map(count_pieces, files)) + len(files)):
        if isinstance(part, Transcript):
            cues += part.cues
            yield _STORED.dump_json(replace(part, cues=cues, fault=part.fault or ("" if cues else _NO_SPEECH)))
            cues = ()
        else:
            cues += part.result()


def _or_from_the_screen(heard: Transcript, file: Path, cache: Cache) -> Transcript:
    if heard.words > _MAX_STRAY_WORDS or heard.damaged or not (film := part_with_picture(file)):
        return heard
    if not find_spec("rapidocr"):
        return replace(heard, fault=f"{heard.fault}. {_TO_READ_IT}") if heard.fault else heard

    def read() -> Transcript:
        from av import FFmpegError

        from scriptgraph.inputs.speech.screen import read_screen

        log.info("Reading the picture of %s", film)
        try:
            return Transcript(read_screen(film), note="read its words from the picture", on_screen=True)
        except FFmpegError as error:
            return Transcript(fault=f"it is damaged in its picture ({error.strerror})")

    seen = cache.remember(result_key("captions", version("rapidocr"), digest_files(film)), Transcript, read)
    return seen if seen.words > heard.words or (seen.damaged and not heard.cues) else heard


def transcribe(files: Sequence[Path], params: SpeechParams, cache: Cache, executor: Executor) -> Iterator[Transcript]:
    """A transcript for each of the recordings. Each distinct content is transcribed once, and kept in the `cache`."""
    if not files:
        return
    revision = fetch(params.model, params.revision).revision
    keys = [digest(TRANSCRIPTS, revision, params.language, params.translate, digest_files(file)) for file in files]
    compute = partial(_transcribe, params.model_copy(update={"revision": revision}), executor, len(files))
    for file, heard in zip(files, map(_STORED.validate_json, cache.map(keys, files, compute))):
        transcript = _or_from_the_screen(heard, file, cache)
        if transcript.note:
            log.info("%s: %s", file, transcript.note)
        if transcript.fault:
            log.warning("%s: %s", file, transcript.fault)
        yield transcript
