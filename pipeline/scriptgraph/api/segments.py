"""Finding a graph's steps in the pictures of new videos."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from scriptgraph.errors import ScriptgraphError
from scriptgraph.graph.schema import GraphFile, Pictures
from scriptgraph.inputs.captions import read_captions
from scriptgraph.inputs.files import Skipped
from scriptgraph.pictures.features import check_width, features_of, pictures_file
from scriptgraph.pictures.looks import Looks
from scriptgraph.progress import log
from scriptgraph.records import Mention
from scriptgraph.storage.hub import fetch


@dataclass(frozen=True, slots=True)
class SeenStep:
    step: int
    text: str
    start: float
    end: float
    chance: float  # that a second of it shows the step, by the pictures alone


@dataclass(frozen=True, slots=True)
class Segmentation:
    video_id: str
    segments: list[SeenStep]  # in time order; the time between them shows no step


def look_at_files(pictures: Pictures, paths: Sequence[Path]) -> Iterator[tuple[str, list[Mention] | None]]:
    """Each video's id with what is seen in it, or with None if it has no pictures of the kind that was learned from."""
    looks = Looks.from_text(pictures.weights) if pictures.weights else None
    for video in read_captions(paths, Skipped()):
        file = pictures_file(video, may_encode=bool(pictures.model))
        if not (file and looks):
            yield video.video_id, [] if file else None
            continue
        encoder = None if video.features else fetch(pictures.model, pictures.revision, by_choice=False)
        features = features_of(file, encoder)
        check_width(features, len(looks.appearance.centre), file)
        yield video.video_id, looks.sightings(looks.appearance.logits(features))


def segment_files(graph: GraphFile, paths: Sequence[Path]) -> Iterator[Segmentation]:
    if not graph.pictures:
        raise ScriptgraphError(
            f"{graph.task}: the graph has not learned what its steps look like. "
            "Induce it from several recordings or .npy files that have labels or narration."
        )
    if not graph.pictures.weights:
        log.warning("%s", graph.pictures.note)
    wanted = "a recording with a picture" if graph.pictures.model else "a .npy file, as the graph learned from those"
    seen = None
    for video_id, seen in look_at_files(graph.pictures, paths):
        if seen is None:
            raise ScriptgraphError(f"{video_id}: this video has nothing to look at. Give {wanted}.")
        steps = [SeenStep(one.step, graph.steps[one.step].text, one.start, one.end, one.score) for one in seen]
        yield Segmentation(video_id, steps)
    if seen is None:
        raise ScriptgraphError(f"There is no video among the files. Give {wanted}.")
