"""Lessons as pairs of words and a step. Each pass draws its own wordings, and its own share of the easy negatives."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random

import numpy as np
from scipy.special import expit, softmax

from benchmarks.common import cached_encoder
from benchmarks.regression import Examples
from scriptgraph.arrays import with_neighbours
from scriptgraph.networks.heads import Head, linear
from scriptgraph.params import load_params
from scriptgraph.reader.pairs import DENIES, NEITHER, SAYS, Voice
from scriptgraph.reader.passages import Speech, embed_videos, quote
from scriptgraph.reader.shortlist import LEAST_ODDS, embed_steps, shortlist, skim_features
from scriptgraph.records import Library, Step
from training.lessons import Lesson, Narration

UNCLEAR = -1  # a quote that holds only a part of the words that say its step
# of a span, for a quote to say its step
_ENOUGH_WORDS = 10
_ENOUGH_SHARE = 0.7
_ONE_BREATH = 40  # words; a narration no longer than this is one example
_JOINTS = (" and ", " and then ", ", then ")
_FRAMES = [
    *((frame, SAYS) for frame in ("I", "I", "I", "we", "ok I", "I just", "I did", "I managed to")),
    *((frame, NEITHER) for frame in ("I'm going to", "I'll", "I need to", "I'm about to", "should I", "how do I")),
    *((frame, DENIES) for frame in ("I didn't", "I forgot to")),
]


@dataclass(frozen=True, slots=True)
class Example:
    words: str
    step: str
    voice: Voice
    verdict: int


def _verdicts(narration: Narration, speech: Speech, size: int) -> tuple[np.ndarray, np.ndarray]:
    """[N, K] each: the verdict on the quote around each passage, and whether the passage is the heart of a span."""
    starts, ends, lengths = np.array([(cue.start, cue.end, len(cue.text.split())) for cue in speech.passages]).T
    verdicts = np.full((len(starts), size), NEITHER)
    hearts = np.zeros((len(starts), size), dtype=bool)
    for span in narration.spans:
        inside = (
            lengths * (np.minimum(ends, span.end) - np.maximum(starts, span.start)).clip(0) / (ends - starts + 1e-6)
        )
        quoted = with_neighbours(inside)
        column = verdicts[:, span.step]
        if inside.any():
            column[(quoted > 1) & (column == NEITHER)] = UNCLEAR
            column[quoted >= min(_ENOUGH_WORDS, _ENOUGH_SHARE * inside.sum())] = span.verdict
            hearts[(quoted + inside).argmax(), span.step] = True
    return verdicts, hearts


class Drill:
    """One lesson, embedded."""

    def __init__(self, lesson: Lesson) -> None:
        self.lesson = lesson
        self.steps = embed_steps(Library("", tuple(Step(own[0]) for own in lesson.steps)), cached_encoder())
        self._short = [
            one for one in lesson.narrations if sum(len(cue.text.split()) for cue in one.video.cues) <= _ONE_BREATH
        ]
        self._long = [one for one in lesson.narrations if one not in self._short]

    @cached_property
    def videos(self) -> list[tuple[Speech, np.ndarray, np.ndarray]]:
        speech = embed_videos([one.video for one in self._long], cached_encoder(), load_params().narration)
        return [(video, *_verdicts(one, video, len(self.lesson.steps))) for one, video in zip(self._long, speech)]

    def _quotes(self, skim: Head, random: Random) -> Iterator[Example]:
        """What the shortlist would bring, and some of the spans that it would miss."""
        for speech, verdicts, hearts in self.videos:
            skimmed = linear(skim, skim_features(speech, self.steps))
            chosen = shortlist(skimmed, speech.spoken, LEAST_ODDS)  # wider than in use, for more near misses
            missed = hearts & (with_neighbours(chosen * (verdicts > NEITHER)) == 0)
            chance = np.where(verdicts == NEITHER, (10 * expit(skimmed)).clip(0.3, 1), 1) * chosen
            chance = np.where(missed, np.where(verdicts == SAYS, 0.4, 1), chance) * (verdicts != UNCLEAR)
            for at, step in np.argwhere(chance).tolist():
                if random.random() < chance[at, step]:
                    words = quote(speech.wording, at)
                    wording = random.choice(self.lesson.steps[step])
                    bare = re.sub(r"[.,!?]", "", words) if random.random() < 0.5 else words
                    yield Example(bare, wording, Voice.NARRATOR, int(verdicts[at, step]))

    def _against_the_list(
        self, words: str, meant: dict[int, int], voice: Voice, random: Random, rivals: int = 1
    ) -> Iterator[Example]:
        """The words with each step that they mean, and with rivals, of which the likest are oftenest drawn."""
        likeness = self.steps.vectors @ cached_encoder()([words])[0]
        drawn = random.choices(
            range(len(likeness)),
            softmax(8 * likeness - 9 * np.isin(range(len(likeness)), list(meant))).tolist(),
            k=rivals,
        )
        for step, verdict in (dict.fromkeys(drawn, NEITHER) | meant).items():
            yield Example(words, random.choice(self.lesson.steps[step]), voice, verdict)

    def _read_aloud(self, random: Random) -> Iterator[Example]:
        """A step in its own words, alone or amid talk that says no step."""
        step = random.randrange(len(self.lesson.steps))
        words = random.choice(self.lesson.steps[step])
        voice = random.choice([*Voice, Voice.NARRATOR])
        idle = [
            cue.text
            for speech, verdicts, _ in self.videos
            for cue, row in zip(speech.passages, verdicts)
            if not row.any()
        ]
        for example in self._against_the_list(words, {step: SAYS}, voice, random):
            around = random.choices(idle, k=2) if idle and voice is Voice.NARRATOR else ["", ""]
            yield Example(f" {words.rstrip('.')} ".join(around).strip(), example.step, voice, example.verdict)

    def _framed(self, random: Random) -> Example:
        """One or two steps in their own words, in a remark whose first words decide for both."""
        (frame, verdict) = random.choice(_FRAMES)
        steps = random.sample(range(len(self.lesson.steps)), 2)
        own = [random.choice(self.lesson.steps[step]).rstrip(".").lower() for step in steps]
        told = random.choice((1, 2))
        words = f"{frame} {random.choice(_JOINTS).join(own[:told])}"
        return Example(words, random.choice(self.lesson.steps[steps[told - 1]]), Voice.FOLLOWER, verdict)

    def examples(self, skim: Head, random: Random) -> Iterator[Example]:
        yield from self._quotes(skim, random)
        yield from self._read_aloud(random)
        yield from (self._framed(random) for _ in range(2))
        for one in self._short:
            words = " ".join(cue.text for cue in one.video.cues)
            meant = {span.step: span.verdict for span in one.spans}
            yield from self._against_the_list(words, meant, Voice.NARRATOR, random)
        for words, meant in self.lesson.remarks:
            yield from self._against_the_list(
                words, meant, Voice.FOLLOWER, random, 4 if self.lesson.source == "reports" else 1
            )
            if meant and random.random() < 0.2:
                yield from self._against_the_list(words, dict.fromkeys(meant, SAYS), Voice.NAME, random)
        for words, meant in self.lesson.names:
            voice = Voice.NAME if random.random() < 0.75 else Voice.FOLLOWER  # a bare label, as a remark, is a report
            yield from self._against_the_list(words, meant, voice, random)


def fit_skim(drills: Sequence[Drill]) -> Head:
    """On real speech only. Synthetic narration says steps in other words far oftener than people do."""
    examples = Examples()
    for drill in drills:
        for speech, verdicts, hearts in drill.videos if not drill.lesson.source.startswith("synthetic") else ():
            examples.add(skim_features(speech, drill.steps), hearts, (hearts | (verdicts == NEITHER)) & speech.spoken)
    return examples.fit_logistic()
