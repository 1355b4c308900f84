"""Transcribing recordings by way of the cache. Workers get pieces of sound, so they need no shared disk."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter

from scriptgraph.compute import ahead
from scriptgraph.files.cache import Cache, digest, digest_files
from scriptgraph.files.hub import fetch
from scriptgraph.params import SpeechParams
from scriptgraph.progress import log, progress
from scriptgraph.records import Cue, Video

_IN_FLIGHT = 8  # pieces
_NO_SPEECH = "it has no speech, only music or silence"


@dataclass(frozen=True, slots=True)
class Transcript:
    cues: tuple[Cue, ...] = ()
    fault: str = ""  # why it has no words, or not all of them

    @property
    def damaged(self) -> bool:
        return self.fault.startswith("it is damaged")


_STORED = TypeAdapter(Transcript)


def _transcribe(files: Sequence[Path], params: SpeechParams, executor: Executor) -> Iterator[bytes]:
    from scriptgraph.sources.speech.whisper import Unplayable, count_pieces, pieces, transcribe_piece

    def started() -> Iterator[Future[list[Cue]] | str]:
        """Each file's pieces, and then its fault."""
        for file in files:
            try:
                yield from (executor.submit(transcribe_piece, params, *piece) for piece in pieces(file))
                yield ""
            except Unplayable as fault:
                yield str(fault)

    cues: list[Cue] = []
    for piece in progress(ahead(started(), _IN_FLIGHT), "pieces of sound", sum(map(count_pieces, files)) + len(files)):
        if isinstance(piece, str):
            yield _STORED.dump_json(Transcript(tuple(cues), piece or ("" if cues else _NO_SPEECH)))
            cues.clear()
        else:
            cues += piece.result()


def transcribe(files: Sequence[Path], params: SpeechParams, cache: Cache, executor: Executor) -> Iterator[Transcript]:
    """Each distinct content is transcribed once."""
    if not files:
        return
    revision = fetch(params.model, params.revision).revision
    # Of the code, only this package's counts: hours of work are not redone for a change to what it imports.
    code = digest_files(*sorted(Path(__file__).parent.glob("*.py")))
    keys = [digest(code, revision, params.language, params.translate, digest_files(file)) for file in files]

    def compute(new: list[Path]) -> Iterator[bytes]:
        log.info("Transcribing %d of %d recordings", len(new), len(files))
        return _transcribe(new, params.model_copy(update={"revision": revision}), executor)

    for file, transcript in zip(files, map(_STORED.validate_json, cache.map(keys, files, compute))):
        if transcript.fault:
            log.warning("%s: %s", file, transcript.fault)
        yield transcript


def with_speech(videos: Sequence[Video], params: SpeechParams, executor: Executor) -> list[Video]:
    """The videos, with cues for those that had only a recording."""
    heard = transcribe([Path(video.media) for video in videos if video.media], params, Cache(), executor)
    return [replace(video, cues=next(heard).cues) if video.media else video for video in videos]
