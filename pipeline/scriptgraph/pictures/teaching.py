"""Pictures as one more source of a task's evidence: labels and surely heard steps teach, and the rest is looked for."""

from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter

import numpy as np

from scriptgraph.corrections.answers import is_at
from scriptgraph.corrections.edits import Answer
from scriptgraph.errors import ScriptgraphError
from scriptgraph.graph.schema import GraphFile, Pictures
from scriptgraph.inputs.frames import LAYOUT
from scriptgraph.params import PictureParams
from scriptgraph.pictures.features import features_of, pictures_file
from scriptgraph.pictures.looks import NO_STEP, learn_looks
from scriptgraph.procedure.tree import pairs
from scriptgraph.progress import log
from scriptgraph.records import IN_USE, Grounding, Mention, Video
from scriptgraph.storage.hub import fetch

_SURELY_HEARD = 0.6
_SURELY_SEEN = 0.5
_MAX_HEARD_SECONDS = 30  # for which a step is taken to go on after its words begin
_OVERRUN = 1.1  # times a video's length, at which its steps may still begin


def _lessons(video: Grounding, graph: GraphFile) -> list[Mention]:
    """The moments at which a step is known to be done."""
    known = [one for one in video.mentions if one.heard and video.timed and not graph.steps[one.step].dropped]
    if not video.labelled:
        # Of steps that are heard in the same words, only the surest teaches.
        by_start = {one.start: one for one in sorted(known, key=lambda one: (one.start, one.chance or one.score))}
        gaps = np.diff([*by_start, np.inf])
        # A longer gap than the usual one may well hold a step that was not said.
        lengths = gaps.clip(max=min(np.median([*gaps, 0]), _MAX_HEARD_SECONDS))
        known = [replace(one, end=one.start + length) for one, length in zip(by_start.values(), lengths)]
    return [one for one in known if (one.chance or one.score) >= _SURELY_HEARD and round(one.end) > round(one.start)]


def _each_second(lessons: Sequence[Mention], seconds: int, file: object) -> np.ndarray:
    if lessons[0].start >= seconds - 1 or lessons[-1].start > _OVERRUN * seconds:
        raise ScriptgraphError(
            f"{file}: it has {seconds} seconds, but a step begins at {lessons[-1].start:g}. Check the times. {LAYOUT}"
        )
    taught = np.full(seconds, NO_STEP)
    for lesson in lessons:
        taught[round(lesson.start) : round(lesson.end)] = lesson.step
    return taught


def with_sightings(video: Grounding, sightings: Sequence[Mention]) -> Grounding:
    """The video, with the sure ones among the steps that its words neither say nor deny."""
    settled = {*video.path, *(denial.step for denial in video.denials if denial.chance >= _SURELY_SEEN)}
    new = [one for one in sightings if one.step not in settled and one.score >= _SURELY_SEEN]
    if not new:
        return video
    old = [one for one in video.mentions if all(one.step != other.step for other in new)]
    return replace(video, mentions=tuple(sorted(old + new, key=attrgetter("start"))), dropped="")


def learn_and_look(
    graph: GraphFile,
    evidence: list[Grounding],
    videos: Sequence[Video],
    answers: Sequence[Answer],
    params: PictureParams,
) -> tuple[Pictures | None, list[Grounding]]:
    """What the task's steps look like, if its videos can teach that; and the evidence, with what is seen.

    Args:
        graph: As labels and words alone make it.
        evidence: What they say of each video.
        videos: Those that have features or a recording.
        answers: The user's. What they reject is not seen.
        params: The image encoder, and how many videos must teach.
    """
    usable = {one.video_id: one for one in evidence if one.dropped in IN_USE}
    lessons = {name: own for name, one in usable.items() if (own := _lessons(one, graph))}
    # Features that came in files are of an unknown network, so no recording can be compared with them.
    may_encode = bool(params.model) and not any(video.features and video.video_id in lessons for video in videos)
    files = {
        one.video_id: file for one in videos if one.video_id in usable and (file := pictures_file(one, may_encode))
    }
    teachers = [name for name in files if name in lessons]
    wanted = {step.id for step in graph.steps if not step.dropped}
    unfinished = [
        name for name in files if not usable[name].labelled and usable[name].timed and wanted - set(usable[name].path)
    ]
    are_labelled = [usable[name].labelled for name in teachers]
    if not (sum(are_labelled) > 1 or (len(teachers) >= params.min_videos and (unfinished or not may_encode))):
        return None, evidence

    encoder = fetch(params.model, params.revision) if params.model and may_encode else None
    width = features_of(files[teachers[0]], encoder).shape[1]
    features = [features_of(files[name], encoder, width) for name in teachers]
    taught = [_each_second(lessons[name], len(rows), files[name]) for name, rows in zip(teachers, features)]
    looks, trial = learn_looks(features, taught, are_labelled, pairs(graph.followed_plan, "sequence", len(graph.steps)))
    pictures = Pictures(
        model=encoder.name if encoder else "",
        revision=encoder.revision if encoder else "",
        videos=len(teachers),
        judged=trial.judged,
        right=trial.right,
        weights=looks.to_text() if trial.trusted else "",
    )
    log.info("%s: %s", graph.task, pictures.note)

    # A video that taught is judged as it was while left out: it taught its own unsaid steps as background.
    logits = dict(zip(teachers, trial.logits))
    seen = {}
    for name in unfinished if trial.trusted else ():
        if name not in logits:
            logits[name] = looks.appearance.logits(features_of(files[name], encoder, width))
        rejected = [answer for answer in answers if answer.video == name and not answer.right]
        seen[name] = [
            one
            for one in looks.sightings(logits[name])
            if not any(answer.step == one.step and is_at(one, answer.at) for answer in rejected)
        ]
    return pictures, [with_sightings(video, seen.get(video.video_id, ())) for video in evidence]
