"""Pictures as one more source of a task's evidence: labels and surely heard steps teach, and the rest is looked for."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import mode

import numpy as np

from scriptgraph.corrections.answers import Answer, with_mentions
from scriptgraph.errors import ScriptgraphError
from scriptgraph.graph.schema import GraphFile, Pictures
from scriptgraph.inputs.frames import LAYOUT
from scriptgraph.params import PictureParams
from scriptgraph.pictures.features import check_width, features_of, pictures_file
from scriptgraph.pictures.looks import NO_STEP, learn_looks
from scriptgraph.procedure.tree import pairs
from scriptgraph.progress import log
from scriptgraph.records import IN_USE, Grounding, Mention, Video
from scriptgraph.storage.hub import fetch

_SURELY_HEARD = 0.6
_SURELY_SEEN = 0.5
_MAX_HEARD_SECONDS = 30  # for which a step is taken to go on after its words begin


def _lessons(video: Grounding, steps: set[int]) -> list[Mention]:
    """The moments at which one of these steps is known to be done."""
    known = [one for one in video.mentions if one.heard and one.step in steps]
    if not video.labelled:
        # Of steps that are heard in the same words, only the surest teaches.
        by_start = {one.start: one for one in sorted(known, key=lambda one: (one.start, one.chance or 0))}
        gaps = np.diff([*by_start, np.inf])
        # A longer gap than the usual one may well hold a step that was not said.
        lengths = gaps.clip(max=min(np.median([*gaps, 0]), _MAX_HEARD_SECONDS))
        known = [replace(one, end=one.start + length) for one, length in zip(by_start.values(), lengths)]
    return [one for one in known if (one.chance or 0) >= _SURELY_HEARD and round(one.end) > round(one.start)]


def _each_second(lessons: Sequence[Mention], seconds: int, file: Path) -> np.ndarray:
    taught = np.full(seconds, NO_STEP)
    for lesson in lessons:
        taught[round(lesson.start) : round(lesson.end)] = lesson.step
        if lesson.start > 1.1 * seconds:  # features often stop a little early
            raise ScriptgraphError(
                f"{file}: it has {seconds} seconds, but a step begins at {lesson.start:g}. Check the times. {LAYOUT}"
            )
    return taught


def with_sightings(video: Grounding, sightings: Iterable[Mention]) -> Grounding:
    """The video, with the sure ones among the steps that its words neither say nor deny."""
    settled = {*video.path, *(denial.step for denial in video.denials if denial.chance >= _SURELY_SEEN)}
    new = [one for one in sightings if one.step not in settled and one.score >= _SURELY_SEEN]
    old = [one for one in video.mentions if all(one.step != other.step for other in new)]
    return with_mentions(replace(video, dropped=""), old + new) if new else video


def learn_and_look(
    graph: GraphFile, evidence: list[Grounding], videos: list[Video], answers: Sequence[Answer], params: PictureParams
) -> tuple[Pictures | None, list[Grounding]]:
    """What the task's steps look like, if its videos can teach that; and the evidence, with what is seen.

    Args:
        graph: As labels and words alone make it.
        evidence: What they say of each video.
        videos: Those that have features or a recording.
        answers: The user's. What they reject is not seen.
        params: The image encoder, and how many videos must teach.
    """
    steps = set(graph.planned)
    usable = {one.video_id: one for one in evidence if one.dropped in IN_USE and one.timed}
    lessons = {name: _lessons(one, steps) for name, one in usable.items()}
    # Features that came in files are of an unknown network, so no recording can be compared with them.
    may_encode = bool(params.model) and not any(one.features and lessons.get(one.video_id) for one in videos)
    found = {one.video_id: pictures_file(one, may_encode) for one in videos}
    files = {name: file for name in usable if (file := found.get(name))}
    teachers = [usable[name] for name in files if lessons[name]]
    unfinished = {name for name in files if not usable[name].labelled and steps - set(usable[name].path)}
    # Encoding recordings takes minutes, which narration is worth only if it leaves something unsaid.
    is_worth_it = len(teachers) >= params.min_videos and (unfinished or not may_encode)
    if not (is_worth_it or sum(one.labelled for one in teachers) > 1):
        return None, evidence

    encoder = fetch(params.model, params.revision) if params.model and may_encode else None
    features = {}
    taught = {}
    for name, file in files.items():
        try:
            features[name] = features_of(file, encoder)
            seconds = _each_second(lessons[name], len(features[name]), file)
            if seconds.max() > NO_STEP:
                taught[name] = seconds
        except ScriptgraphError as error:
            if not encoder:
                raise
            log.warning("%s Its pictures are not used.", error)  # a recording may still be being copied
    if len(taught) < 2:
        return None, evidence
    width = mode(features[name].shape[1] for name in taught)
    for name, rows in features.items():
        check_width(rows, width, files[name])

    before = pairs(graph.followed_plan, "sequence", len(graph.steps))
    are_labelled = [usable[name].labelled for name in taught]
    looks, trial = learn_looks([features[name] for name in taught], list(taught.values()), are_labelled, before)
    # A video that taught is judged as it was while left out, since it taught its own unsaid steps as background.
    left_out = dict(zip(taught, trial.logits))

    def looked_at(video: Grounding) -> Grounding:
        name = video.video_id
        if not (trial.trusted and name in unfinished and name in features):
            return video
        sightings = looks.sightings(left_out[name] if name in left_out else looks.appearance.logits(features[name]))
        for answer in answers:
            if answer.video == name and not answer.right:
                sightings = list(filter(answer.spares, sightings))
        return with_sightings(video, sightings)

    pictures = Pictures(
        model=encoder.name if encoder else "",
        revision=encoder.revision if encoder else "",
        judged=trial.judged,
        right=trial.right,
        weights=looks.to_text() if trial.trusted else "",
    )
    return pictures, list(map(looked_at, evidence))
