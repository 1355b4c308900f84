"""Transcribing recordings by way of the cache. Workers get pieces of sound, so they need no shared disk."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter

from scriptgraph.files.cache import Cache
from scriptgraph.files.digests import digest, digest_files
from scriptgraph.files.hub import fetch
from scriptgraph.params import SpeechParams
from scriptgraph.progress import log, meter
from scriptgraph.records import Cue, Video

_IN_FLIGHT = 8  # pieces


@dataclass(frozen=True, slots=True)
class Transcript:
    cues: tuple[Cue, ...] = ()
    fault: str = ""  # why it has no words, or not all of them

    @property
    def damaged(self) -> bool:
        return self.fault.startswith("it is damaged")


_STORED = TypeAdapter(Transcript)


def _transcribe(files: Sequence[Path], params: SpeechParams, executor: Executor) -> Iterator[Transcript]:
    """In the order given, each as soon as it is whole."""
    from scriptgraph.sources.speech.audio import RATE, Unplayable, length, pieces
    from scriptgraph.sources.speech.whisper import transcribe_piece

    queue: deque[tuple[Future[list[Cue]], float] | str] = deque()  # pieces, and after each file's last its fault
    cues: list[Cue] = []

    def collect(leave: int) -> Iterator[Transcript]:
        while queue and (len(queue) > leave or isinstance(queue[0], str) or queue[0][0].done()):
            if isinstance(first := queue.popleft(), str):
                yield Transcript(tuple(cues), first or ("" if cues else "it has no speech, only music or silence"))
                cues.clear()
            else:
                cues.extend(first[0].result())
                bar.update(round(first[1]))

    with meter("seconds of sound", round(sum(map(length, files)))) as bar:
        for file in files:
            try:
                for start, sound in pieces(file):
                    queue.append((executor.submit(transcribe_piece, params, start, sound), len(sound) / RATE))
                    yield from collect(_IN_FLIGHT)
                queue.append("")
            except Unplayable as fault:
                queue.append(str(fault))
        yield from collect(0)


def transcribe(
    files: Sequence[Path], params: SpeechParams, cache: Cache | None, executor: Executor
) -> Iterator[Transcript]:
    """Each distinct content is transcribed once."""
    if not files:
        return
    revision = fetch(params.model, params.revision).revision
    # Of the code, only this package's counts: hours of work are not redone for a change to what it imports.
    settings = digest(
        digest_files(*sorted(Path(__file__).parent.glob("*.py"))), revision, params.language, params.translate
    )
    keys = [digest(settings, digest_files(file)) for file in files]
    known = {key: _STORED.validate_json(value) for key, value in (cache.get(keys) if cache else {}).items()}
    missing = {key: file for key, file in zip(keys, files) if key not in known}
    log.info("Transcribing %d of %d recordings", len(missing), len(files))
    pinned = params.model_copy(update={"revision": revision})
    fresh = _transcribe(list(missing.values()), pinned, executor)
    for file, key in zip(files, keys):
        if key not in known:
            known[key] = next(fresh)
            if cache:
                cache.put({key: _STORED.dump_json(known[key])})
        if known[key].fault:
            log.warning("%s: %s", file, known[key].fault)
        yield known[key]


def with_speech(videos: Sequence[Video], params: SpeechParams, executor: Executor) -> list[Video]:
    """The videos, with cues for those that had only a recording."""
    heard = transcribe([Path(video.media) for video in videos if video.media], params, None, executor)
    return [replace(video, cues=next(heard).cues) if video.media else video for video in videos]
