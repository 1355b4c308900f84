"""Grounding files that are in no workspace."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path

from scriptgraph.errors import ScriptgraphError
from scriptgraph.grounding.narration import align_videos
from scriptgraph.inputs.captions import read_captions
from scriptgraph.inputs.files import Skipped
from scriptgraph.inputs.speech.transcription import transcribe
from scriptgraph.params import Params
from scriptgraph.progress import log
from scriptgraph.reader.listener import Listener, open_listener
from scriptgraph.records import Grounding, Video
from scriptgraph.steps.library import library_of_steps
from scriptgraph.storage.cache import Cache

MAX_VIDEOS = 20_000


def read_videos(
    paths: Sequence[Path],
    listener: Listener,
    cache: Cache,
    leave: Collection[Path] = (),
    labelled: Collection[str] = (),
) -> list[Video]:
    """By their captions where they have any, and else by their speech, which is kept in the `cache`.

    The files to `leave` are no videos, though they may lie among them. The `labelled` videos are not transcribed.
    """
    skipped = Skipped()
    videos = list(islice(read_captions(paths, skipped, leave=leave), MAX_VIDEOS + 1))
    skipped.report()
    where = paths[0] if paths else "The list of videos"
    if not videos:
        raise ScriptgraphError(f"{where}: no videos in it. Give caption files, recordings, or a folder of them.")
    if len(videos) > MAX_VIDEOS:
        raise ScriptgraphError(
            f"{where}: over the limit of {MAX_VIDEOS:,} videos for one task. Use a workspace, which retrieves."
        )
    videos = [replace(video, media="") if video.video_id in labelled else video for video in videos]
    recordings = [Path(video.media) for video in videos if video.media]
    heard = transcribe(recordings, listener.params.speech, cache, listener.executor)
    return [next(heard).of(video) if video.media else video for video in videos]


@contextmanager
def open_videos(paths: Sequence[Path], params: Params) -> Iterator[tuple[list[Video], Listener]]:
    """The videos, and the means to hear them."""
    with open_listener(params) as listener:
        yield read_videos(paths, listener, Cache()), listener


def as_record(video: Grounding) -> dict[str, object]:
    """What `ground` prints: each step's first mention, and its denial."""
    first = {mention.step: mention for mention in reversed(video.mentions)}
    untimed = {} if video.timed else {"start": None, "end": None}
    path = [asdict(mention) | untimed for mention in video.mentions if first[mention.step] is mention]
    denied = [asdict(denial) | untimed for denial in video.denials]
    record: dict[str, object] = {"video_id": video.video_id, "path": path, "denied": denied}
    record |= {"on_screen": True} if video.on_screen else {}
    return record | ({"task": video.task} if video.task else {}) | ({} if path else {"dropped": video.dropped})


def ground_files(steps: Path, task: str, paths: Sequence[Path], params: Params) -> Iterator[dict[str, object]]:
    from scriptgraph.inputs.pathsets import read_procedure  # an audit has no list to parse

    library = library_of_steps(task, read_procedure(steps, task).steps, params.library)
    with open_videos(paths, params) as (videos, listener):
        found = align_videos(videos, library, listener).videos
    yield from map(as_record, found)
    log.info("Heard steps in %d of %d videos", sum(bool(video.path) for video in found), len(videos))
