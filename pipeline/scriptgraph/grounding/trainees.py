"""One trainee's video, read for an audit: by its words alone, with no usual order and no other video to go by."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import attrgetter

import numpy as np
from more_itertools import chunked

from scriptgraph.grounding.narration import listen
from scriptgraph.reader.interface import Voice
from scriptgraph.reader.listener import Listener
from scriptgraph.reader.passages import cut_at_sentences, sentence
from scriptgraph.reader.shortlist import Reading, embed_steps
from scriptgraph.records import Denial, Grounding, Library, Mention, Video, by_video

SURE_CHANCE = 0.6  # from which words are taken to do a step
_MIN_CHANCE = 0.1  # from which they are worth showing as unsure
_VIDEOS_AT_ONCE = 50


def _grounding(task: str, reading: Reading) -> Grounding:
    """Every passage that may do a step is among the `candidates`, and every one that may deny it among the `denials`.

    The `mentions` are the candidates that are sure. Both are in time order.
    """
    passages = reading.speech.passages
    texts = [passage.text for passage in passages]
    verdicts = reading.verdicts
    candidates = []
    denials = []
    for at, step in np.argwhere(np.maximum(verdicts.says, verdicts.denies) >= _MIN_CHANCE).tolist():
        says, denies = (round(float(chances[at, step]), 3) for chances in (verdicts.says, verdicts.denies))
        words = sentence(texts, at)
        # Without full stops, the words are those of three passages. The time is that of the one most like the step.
        quoted = (near for near in range(len(texts))[max(at - 1, 0) : at + 2] if texts[near] and texts[near] in words)
        heart = passages[max(quoted, key=reading.skimmed[:, step].__getitem__, default=at)]
        moment = step, heart.start, heart.end
        if says >= _MIN_CHANCE:
            candidates.append(Mention(*moment, says, words, chance=says))
        if denies >= _MIN_CHANCE:
            denials.append(Denial(*moment, denies, words, verdicts.reasons.get(step, "")))
    candidates.sort(key=attrgetter("start"))
    mentions = tuple(one for one in candidates if one.score >= SURE_CHANCE)
    found = Grounding(task, reading.video_id, mentions, denials=tuple(denials), candidates=tuple(candidates))
    return found.marked_if_silent()


def hear_trainees(videos: Sequence[Video], library: Library, listener: Listener) -> Iterator[Grounding]:
    """A record for each video, in their order. No video's result depends on the others."""
    steps = embed_steps(library, listener.encoder)
    if not listener.chat_reads:  # the trained reader reads a sentence at a time
        videos = list(map(cut_at_sentences, videos))
    for some in chunked(videos, _VIDEOS_AT_ONCE):
        readings, dropped = listen(some, steps, listener, {one.video_id for one in some}, Voice.TRAINEE)
        found = by_video((*dropped, *(_grounding(library.task, own) for own in readings)))
        yield from (replace(found[one.video_id], timed=one.timed, on_screen=one.on_screen) for one in some)
