"""A picture for each step, from the recordings in which it was labelled, seen or heard."""

import base64
import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import av
import numpy as np
from more_itertools import peekable
from PIL import Image
from scipy.ndimage import laplace

from scriptgraph.corrections.overrides import Picture
from scriptgraph.graph.schema import GraphFile, GraphStep, Still
from scriptgraph.inputs.media import open_media, origin, pictures
from scriptgraph.records import Grounding, Retrieved, by_video
from scriptgraph.storage.cache import Cache
from scriptgraph.storage.versions import result_key

_LONGER_SIDE = 560  # pixels
_PRINTED_INCHES = 3.2  # of the longer side, which is how a Word file sizes it
_MAX_SECONDS = 8  # that are decoded for one moment
_PLACES = np.linspace(0.15, 0.85, 8)  # of the frames that are compared; a moment's edges may show its neighbours
_MIN_CONTRAST = 4  # grey levels; a frame with less is blank
_MAX_MOMENTS = 3  # that are tried for a step
_LEADS = (0, 15)  # seconds: in a file without an index, such as MPEG-TS, the next key frame can come too late

Moment = tuple[str, list[float]]  # a video's id, and the seconds to choose from


def _upright(frame: av.VideoFrame, stream: Any) -> Image.Image:
    """As a player shows it, but small."""
    width = frame.width * (stream.sample_aspect_ratio or 1)
    scale = min(_LONGER_SIDE / max(width, frame.height), 1)
    image = frame.to_image(width=round(width * scale), height=round(frame.height * scale), interpolation="AREA")
    return image.rotate(frame.rotation, expand=True)


def _frames_at(path: Path, seconds: Sequence[float]) -> Iterator[tuple[float, Image.Image]]:
    """Only the stretch from the key frame before them is decoded. A sound file has none."""
    with open_media(path) as container:
        start = origin(container)
        for stream in pictures(container)[:1]:
            for lead in _LEADS:
                container.seek(int((start + seconds[0] - lead) * av.time_base))
                frames = peekable(container.decode(stream))
                if frames and frames.peek().time <= start + seconds[0]:
                    break
            shown: Any = frames.peek(None)
            for second in seconds if shown else ():
                while frames and frames.peek().time <= start + second:
                    shown = next(frames)
                yield second, _upright(shown, stream)


def _sharpest(path: Path, video: str, seconds: Sequence[float]) -> Still | None:
    """By the variance of the Laplacian, which both a blur and a fade lower."""
    found = []
    for second, image in _frames_at(path, seconds):
        grey = np.asarray(image.convert("L"), float)
        if grey.std() > _MIN_CONTRAST or len(seconds) == 1:
            found.append((laplace(grey).var(), second, image))
    if not found:
        return None
    _, second, image = max(found, key=lambda one: one[0])
    jpeg = io.BytesIO()
    image.save(jpeg, "JPEG", dpi=(max(image.size) / _PRINTED_INCHES,) * 2)
    return Still(video=video, second=second, jpeg=base64.b64encode(jpeg.getvalue()).decode())


def _moments(step: int, videos: Sequence[Grounding]) -> Iterator[Moment]:
    """Those that show the step come before those that say it, and the surest first."""
    own = [(video, one) for video in videos for one in video.mentions if one.step == step and one.heard]
    own.sort(key=lambda pair: (pair[0].labelled or pair[1].seen, (pair[1].chance or 1) * pair[1].score), reverse=True)
    for video, mention in own[:_MAX_MOMENTS]:
        if video.labelled or mention.seen:
            start = max(mention.start, (mention.start + mention.end - _MAX_SECONDS) / 2)
            end = min(mention.end, start + _MAX_SECONDS)
        else:  # people go on doing a step after they have said it
            start = mention.start
            end = min([start + _MAX_SECONDS, *(one.start for one in video.mentions if one.heard and one.start > start)])
        yield video.video_id, (start + (end - start) * _PLACES).round(2).tolist()


def with_stills(
    graph: GraphFile,
    videos: Sequence[Grounding],
    rows: Sequence[Retrieved],
    chosen: Mapping[int, Picture],
    cache: Cache,
) -> GraphFile:
    """The graph with a still for each step of its plan that has a moment in a recording.

    Args:
        graph: Without stills.
        videos: Its evidence.
        rows: The videos that have a recording.
        chosen: The user's own choices, by step.
        cache: With it, a recording that has gone keeps its stills.
    """
    recordings = by_video(rows)
    filmed = [video for video in videos if video.timed and video.video_id in recordings]

    def still_of(step: GraphStep) -> Still | None:
        choice = chosen.get(step.id)
        for video, seconds in [(choice.video, [choice.at])] if choice else _moments(step.id, filmed):
            if row := recordings.get(video):
                key = result_key("graph", "still", video, row.pictures_digest, seconds)
                with suppress(av.FFmpegError):  # a picture is not worth a failed run
                    if still := cache.remember(key, Still | None, _sharpest, Path(row.source), video, seconds):  # type: ignore[arg-type]
                        return still
        return None

    steps = (step if step.dropped else step.model_copy(update={"still": still_of(step)}) for step in graph.steps)
    return graph.model_copy(update={"steps": tuple(steps)})
