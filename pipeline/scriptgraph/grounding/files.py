"""Grounding files that are in no workspace."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path

from scriptgraph.compute import open_executor
from scriptgraph.errors import ScriptgraphError
from scriptgraph.grounding.aligner.model import Knowledge
from scriptgraph.grounding.batches import Batches
from scriptgraph.grounding.labelled import finished
from scriptgraph.params import Params
from scriptgraph.progress import progress
from scriptgraph.reader.reading import Reader
from scriptgraph.reader.shortlist import Steps, embed_steps
from scriptgraph.records import Grounding, Library, Video
from scriptgraph.sources.captions import read_captions
from scriptgraph.sources.opening import Skipped
from scriptgraph.sources.speech.transcribing import with_speech
from scriptgraph.text.vectors.encoder import Encoder

MAX_VIDEOS = 20_000


def read_videos(paths: Sequence[Path], params: Params, executor: Executor) -> list[Video]:
    """By their captions where they have any, and else by their speech."""
    skipped = Skipped()
    videos = list(islice(read_captions(paths, skipped), MAX_VIDEOS + 1))
    skipped.report()
    where = paths[0] if paths else "The list of videos"
    if not videos:
        raise ScriptgraphError(f"{where}: no videos in it. Give caption files, recordings, or a folder of them.")
    if len(videos) > MAX_VIDEOS:
        raise ScriptgraphError(
            f"{where}: over the limit of {MAX_VIDEOS:,} videos for one task. Use a workspace, which retrieves."
        )
    return with_speech(videos, params.speech, executor)


def ground_videos(
    videos: Sequence[Video], known: Library | Knowledge, encoder: Encoder, params: Params, executor: Executor
) -> list[Grounding]:
    """Together on a list of steps, or each alone with what a task has learned."""
    if isinstance(known, Knowledge):
        steps = Steps(known.topic.library, known.topic.steps, known.topic.scale)
        batches = Batches(steps, params.narration, known=known)
    else:
        steps = embed_steps(known, encoder)
        batches = Batches(steps, params.narration)
    batches.start(videos, encoder, Reader(params.encoder.int8, None, executor), executor)
    found, _ = batches.result()
    return [finished(found[video.video_id], video, steps.library, encoder, params.labels) for video in videos]


def hear_each_alone(paths: Sequence[Path], library: Library, params: Params) -> list[Grounding]:
    """By its speech only, whatever it seems to be about, so that no video's result depends on the others."""
    with open_executor(params.cluster.scheduler) as executor:
        videos, encoder = read_videos(paths, params, executor), Encoder(params.encoder, None, executor)
        steps, reader, found = embed_steps(library, encoder), Reader(params.encoder.int8, None, executor), []
        for video in progress(videos, "videos"):
            batches = Batches(steps, params.narration, pinned={video.video_id})
            batches.start([video], encoder, reader, executor)
            heard = batches.result()[0][video.video_id]
            found.append(finished(heard, replace(video, chapters=()), library, encoder, params.labels))
    return found


def as_record(video: Grounding) -> dict[str, object]:
    """What `ground` prints: each step's first mention, and its denial."""
    first = {mention.step: mention for mention in reversed(video.mentions)}
    untimed = {} if video.timed else {"start": None, "end": None}
    path = [asdict(mention) | untimed for mention in video.mentions if first[mention.step] is mention]
    denied = [asdict(denial) | untimed for denial in video.denials]
    record: dict[str, object] = {"video_id": video.video_id, "path": path, "denied": denied}
    return record | ({"task": video.task} if video.task else {}) | ({} if path else {"dropped": video.dropped})
