"""`scriptgraph ground` and `discover`."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from scriptgraph.grounding.files import as_record, ground_videos, open_videos
from scriptgraph.params import Params
from scriptgraph.progress import log
from scriptgraph.sources.pathsets import read_procedure
from scriptgraph.steps.building import library_of_steps
from scriptgraph.steps.discovery import find_steps


def ground(steps: Path, task: str, paths: Sequence[Path], params: Params) -> Iterator[dict[str, object]]:
    library = library_of_steps(task, read_procedure(steps, task).steps, params.library)
    with open_videos(paths, params) as (videos, listener):
        found = ground_videos(videos, library, listener)
    yield from map(as_record, found)
    log.info("Heard steps in %d of %d videos", sum(bool(video.path) for video in found), len(videos))


def discover(task: str, paths: Sequence[Path], params: Params) -> list[str]:
    with open_videos(paths, params) as (videos, listener):
        return [step.text for step in find_steps(videos, task, listener).or_refuse(paths[0])]
