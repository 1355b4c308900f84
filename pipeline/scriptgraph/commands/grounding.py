"""`scriptgraph ground`."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from scriptgraph.core.config import Params
from scriptgraph.core.errors import ScriptgraphError
from scriptgraph.core.progress import log
from scriptgraph.embedding.encoder import Encoder
from scriptgraph.embedding.executors import open_executor
from scriptgraph.grounding.narration import embed_steps, embed_videos, ground_task
from scriptgraph.library.building import library_of_steps
from scriptgraph.sources.captions import read_captions
from scriptgraph.sources.pathsets import read_steps
from scriptgraph.sources.text import Skipped

MAX_VIDEOS = 20_000  # aligned together, in memory


def ground(steps: Path, task: str, captions: Sequence[Path], params: Params) -> Iterator[dict[str, object]]:
    library, skipped = library_of_steps(task, read_steps(steps), params.library), Skipped()
    videos = [video for _, video in zip(range(MAX_VIDEOS + 1), read_captions(captions, skipped))]
    skipped.report()
    if not videos:
        raise ScriptgraphError(f"{captions[0]}: no captions in it. Give caption files, or a folder of them.")
    if len(videos) > MAX_VIDEOS:
        raise ScriptgraphError(
            f"{captions[0]}: over the limit of {MAX_VIDEOS:,} videos for one task. Use a workspace, which retrieves."
        )
    with open_executor(params.cluster.scheduler) as executor:
        encoder = Encoder(params.encoder, None, executor)
        aligned = ground_task(
            embed_steps(library, encoder), embed_videos(videos, encoder, params.narration), params.narration
        )
    for video in aligned.videos:
        first = {mention.step: mention for mention in reversed(video.mentions)}
        record: dict[str, object] = {
            "video_id": video.video_id,
            "path": [mention for mention in video.mentions if first[mention.step] is mention],
        }
        yield record | ({"task": task} if task else {}) | ({"dropped": video.dropped} if not video.mentions else {})
    log.info("Grounded %d of %d videos", sum(bool(video.mentions) for video in aligned.videos), len(videos))
