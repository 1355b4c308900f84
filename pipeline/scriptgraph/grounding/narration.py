"""Grounding a task's narrated videos, by either method."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from scriptgraph.alignment.arrays import in_context, unit
from scriptgraph.alignment.evidence import Evidence
from scriptgraph.alignment.knowledge import Knowledge
from scriptgraph.alignment.learning import Learner
from scriptgraph.alignment.locating import locate
from scriptgraph.alignment.mentions import find_mentions
from scriptgraph.alignment.passages import Speech, make_passages
from scriptgraph.alignment.scale import Scale, measure_scale
from scriptgraph.alignment.topic import survey
from scriptgraph.alignment.weights import Weights, shipped_weights
from scriptgraph.core.config import NarrationParams
from scriptgraph.core.files import digest
from scriptgraph.core.records import Grounding, Library, Mention, Video
from scriptgraph.embedding.encoder import Embed, Encoder
from scriptgraph.grounding.languages import OTHER_LANGUAGE, glossed, in_another_language, shares_few_words
from scriptgraph.grounding.windows import make_windows, nearest_steps

_TOPIC_STEPS = 5  # a video is judged by the steps that it fits best, so that one method of several is enough
OFF_TOPIC = "captions are about something else"


@dataclass(frozen=True, slots=True)
class Steps:
    """A library as one encoder sees it."""

    library: Library
    vectors: np.ndarray
    scale: Scale


@dataclass(frozen=True, slots=True)
class Aligned:
    videos: tuple[Grounding, ...]
    knowledge: Knowledge | None = None  # from all of them; the paper's rule learns nothing
    from_training: Knowledge | None = None  # from those that are not held out


def embed_videos(videos: Sequence[Video], encoder: Encoder, params: NarrationParams) -> list[Speech]:
    cut = [(make_windows if params.method == "paper" else make_passages)(video.cues, params) for video in videos]
    embedded = encoder.videos([[part.text for part in passages if part.text] for passages in cut if passages])[::-1]
    speech = []
    for video, passages in zip(videos, cut):
        spoken = embedded.pop() if passages else np.zeros((0, 0))
        vectors = np.zeros((len(passages), spoken.shape[1]), dtype=np.float16)
        vectors[[bool(passage.text) for passage in passages]] = spoken
        speech.append(Speech(video.video_id, passages, vectors))
    return speech


def embed_steps(library: Library, embed: Embed) -> Steps:
    means = np.array([embed([step.text, *step.wordings]).mean(axis=0) for step in library.steps])
    return Steps(library, unit(means), measure_scale(embed))


def listen(videos: Sequence[Video], steps: Steps, encoder: Encoder, params: NarrationParams) -> list[Speech]:
    """The videos' speech, ready to be aligned with these steps."""
    texts = steps.library.texts
    return [
        glossed(video, texts, steps.scale, encoder)
        if shares_few_words(video, texts)
        and not unusable(video, steps, params, False)
        and in_another_language(video, texts)
        else video
        for video in embed_videos(videos, encoder, params)
    ]


def topic_similarity(video: Speech, steps: Steps) -> float:
    best = steps.scale.likeness(in_context(video.vectors) @ steps.vectors.T).max(axis=0)
    return float(np.sort(best)[-_TOPIC_STEPS:].mean())


def unusable(video: Speech, steps: Steps, params: NarrationParams, pinned: bool) -> str:
    """Why the video is not aligned, if it is not."""
    if not video.passages:
        return "no speech"
    judged = params.method == "joint" and not pinned
    if not judged or topic_similarity(video, steps) >= params.topic_similarity:
        return ""
    return OTHER_LANGUAGE if in_another_language(video, steps.library.texts) else OFF_TOPIC


def _grounding(task: str, video_id: str, mentions: Sequence[Mention], dropped: str) -> Grounding:
    heard = any(mention.heard for mention in mentions)
    return Grounding(task, video_id, tuple(mentions), dropped=dropped or ("" if heard else "no step heard"))


def _align_alone(video: Speech, knowledge: Knowledge, weights: Weights, params: NarrationParams) -> list[Mention]:
    evidence = Evidence(video, knowledge.topic, weights)
    return find_mentions(evidence, locate(evidence, knowledge.tally, knowledge.lean, weights), weights, params)


def _align_together(
    steps: Steps, videos: Sequence[Speech], weights: Weights, params: NarrationParams
) -> tuple[Knowledge, dict[str, list[Mention]]]:
    videos = sorted(videos, key=lambda video: digest(video.video_id))
    topic = survey(steps.library, steps.vectors, steps.scale, videos)
    learner = Learner(topic, [Evidence(video, topic, weights) for video in videos], weights)
    knowledge = learner.fit()
    mentions = {
        evidence.speech.video_id: find_mentions(evidence, located, weights, params)
        for evidence, located, _ in learner.e_step()
    }
    return knowledge, mentions


def ground_task(
    steps: Steps,
    videos: Sequence[Speech],
    params: NarrationParams,
    pinned: Collection[str] = (),
    held_out: Collection[str] = (),
    weights: Weights | None = None,
) -> Aligned:
    """A record for each video. The videos that are not `held_out` learn nothing from those that are."""
    dropped = {video.video_id: unusable(video, steps, params, video.video_id in pinned) for video in videos}
    usable = [video for video in videos if not dropped[video.video_id]]
    knowledge, from_training, mentions = None, None, {}
    if params.method == "paper":
        for video in usable:
            mentions[video.video_id] = nearest_steps(video.passages, video.vectors @ steps.vectors.T, params.k3)
    elif usable:
        knowledge, mentions = _align_together(steps, usable, weights or shipped_weights(), params)
        training = [video for video in usable if video.video_id not in held_out]
        if len(training) == len(usable):
            from_training = knowledge
        elif training:
            from_training, their_own = _align_together(steps, training, weights or shipped_weights(), params)
            mentions |= their_own
    found = (_grounding(steps.library.task, video, mentions.get(video, ()), dropped[video]) for video in dropped)
    return Aligned(tuple(found), knowledge, from_training)


def ground_more(
    knowledge: Knowledge,
    videos: Sequence[Speech],
    params: NarrationParams,
    weights: Weights | None = None,
    pinned: Collection[str] = (),
) -> Iterator[Grounding]:
    """Each video alone, with what a task has learned."""
    steps = Steps(knowledge.topic.library, knowledge.topic.steps, knowledge.topic.scale)
    for video in videos:
        dropped = unusable(video, steps, params, video.video_id in pinned)
        mentions = () if dropped else _align_alone(video, knowledge, weights or shipped_weights(), params)
        yield _grounding(steps.library.task, video.video_id, mentions, dropped)
