"""`scriptgraph ground` and `discover`."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from scriptgraph.compute import open_executor
from scriptgraph.errors import ScriptgraphError
from scriptgraph.grounding.files import as_record, ground_videos, read_videos
from scriptgraph.params import Params
from scriptgraph.progress import log
from scriptgraph.sources.pathsets import read_steps
from scriptgraph.steps.building import library_of_steps
from scriptgraph.text.vectors.encoder import Encoder


def ground(steps: Path, task: str, paths: Sequence[Path], params: Params) -> Iterator[dict[str, object]]:
    library = library_of_steps(task, read_steps(steps, task), params.library)
    with open_executor(params.cluster.scheduler) as executor:
        videos = read_videos(paths, params, executor)
        found = ground_videos(videos, library, Encoder(params.encoder, None, executor), params, executor)
    yield from map(as_record, found)
    log.info("Heard steps in %d of %d videos", sum(bool(video.path) for video in found), len(videos))


def discover(task: str, paths: Sequence[Path], params: Params) -> list[str]:
    from scriptgraph.steps.discovery import NothingFound, find_steps

    with open_executor(params.cluster.scheduler) as executor:
        try:
            steps = find_steps(
                read_videos(paths, params, executor), task, Encoder(params.encoder, None, executor), params
            )
        except NothingFound as error:
            raise ScriptgraphError(f"{paths[0]}: {error} yourself.") from None
    return [step.text for step in steps]
