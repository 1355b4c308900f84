"""Lessons as pairs of words and a step. Each pass draws its own wordings, voices, company and easy negatives."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from random import Random

import numpy as np
from scipy.special import expit, softmax

from benchmarks.common import cached_encoder
from benchmarks.regression import Examples
from scriptgraph.arrays import with_neighbours
from scriptgraph.networks.heads import Head, linear
from scriptgraph.params import load_params
from scriptgraph.reader.interface import Voice
from scriptgraph.reader.pairs import DENIES, NAMES, NEITHER, SAYS, WRONG
from scriptgraph.reader.passages import Speech, embed_videos, quote
from scriptgraph.reader.shortlist import MIN_FIRST_LOG_ODDS, embed_steps, shortlist, skim_features
from scriptgraph.records import Library, Step
from scriptgraph.text.words import stems
from training.lessons import Contrast, Lesson, Narration, Remark

UNCLEAR = -1  # a quote that holds only a part of the words that say its step
# A quote says a step if it holds so many of the span's words, or this share of them.
_ENOUGH_WORDS = 10
_ENOUGH_SHARE = 0.7
_ONE_BREATH = 40  # words; a narration no longer than this is one example
_NOT_SAID = (NEITHER, NAMES)
_NUMBER = re.compile(r"\b(?:\d+|two|three|four|five|six|eight|ten|twenty|thirty|half)\b", re.IGNORECASE)

# The verdicts that each kind of contrast allows. A voice for which a kind is ambiguous lacks it.
_STRICT = {"done": (SAYS,), "wrong": (WRONG,), "topic": _NOT_SAID}
_STRICT |= dict.fromkeys(("should", "refused", "failed"), (DENIES,))
_STRICT |= dict.fromkeys(("later", "other", "asked", "preview", "optional"), (NAMES,))
VERDICTS_BY_VOICE = {
    Voice.FOLLOWER: _STRICT,
    Voice.TRAINEE: _STRICT | {"told": (SAYS,)},
    Voice.NARRATOR: {kind: _STRICT[kind] for kind in ("done", "topic", "refused", "preview", "other")}
    | {"told": (SAYS,), "optional": (SAYS,), "wrong": (NEITHER, WRONG)},
    Voice.NAME: {"wrong": (NEITHER, WRONG)} | dict.fromkeys(("done", "told", "later", "asked"), (SAYS,)),
}
_SHARE_BY_VOICE = {Voice.FOLLOWER: 0.7, Voice.TRAINEE: 0.8, Voice.NARRATOR: 0.25, Voice.NAME: 0.08}
_ACTS = {"done": "done", "wrong": "done", "refused": "skip"}
_ACTS |= dict.fromkeys(("later", "other", "asked", "topic", "preview"), "none")
# Words that take back the step just named, and name nothing themselves
_REFUSERS = ("I", "but I", "well I", "actually I", "honestly I", "we", "today I", "though I")
_REFUSALS = (
    *("won't bother with", "never bother with", "don't bother doing", "will skip", "always skip", "skipped"),
    *("won't be doing", "never do", "can't be bothered with", "didn't do", "leave out", "haven't got time for"),
)
_REFUSED = ("that", "that", "it", "that step", "that part", "this bit", "that today", "that one")


@dataclass(frozen=True, slots=True)
class Example:
    words: str
    step: str  # empty where only a remark's kinds are asked for
    voice: Voice
    verdicts: Collection[int] = ()  # any of which is right
    kinds: dict[str, str] = field(default_factory=dict)


def _verdicts(narration: Narration, speech: Speech, size: int) -> tuple[np.ndarray, np.ndarray]:
    """[N, K] each: the verdict on the quote around each passage, and whether the passage is the heart of a span."""
    starts, ends, lengths = np.array([(cue.start, cue.end, len(cue.text.split())) for cue in speech.passages]).T
    verdicts = np.full((len(starts), size), NEITHER)
    hearts = np.zeros((len(starts), size), dtype=bool)
    for span in narration.spans:
        seconds = (np.minimum(ends, span.end) - np.maximum(starts, span.start)).clip(0)
        inside = lengths * seconds / (ends - starts + 1e-6)
        quoted = with_neighbours(inside)
        column = verdicts[:, span.step]
        if inside.any():
            column[(quoted > 1) & (column == NEITHER)] = UNCLEAR
            column[quoted >= min(_ENOUGH_WORDS, _ENOUGH_SHARE * inside.sum())] = span.verdict
            hearts[(quoted + inside).argmax(), span.step] = True
    return verdicts, hearts


def fit_skim(drills: Sequence["Drill"]) -> Head:
    """On real speech only. Synthetic narration says steps in other words far oftener than people do."""
    examples = Examples()
    for drill in drills:
        for speech, features, verdicts, hearts in drill.videos if drill.lesson.source.startswith("labelled") else ():
            examples.add(features, hearts, (hearts | (verdicts == NEITHER)) & speech.spoken)
    return examples.fit_logistic()


def _as_captioned(example: Example, random: Random) -> Example:
    """Much speech comes without punctuation."""
    if random.random() < 0.4:
        return replace(example, words=re.sub(r"[.,!?](?!\d)", "", example.words))
    return example


def _refusal(random: Random) -> str:
    if random.random() < 0.3:
        going = random.choice(("not going to bother with", "not doing", "skipping", "gonna skip", "not bothering with"))
        return f"{random.choice(_REFUSERS[:5])}'m {going} {random.choice(_REFUSED)}."
    return " ".join(map(random.choice, (_REFUSERS, _REFUSALS, _REFUSED))) + "."


def _ended(words: str) -> str:
    return words if words.endswith((".", "?", "!")) else f"{words}."


class Drill:
    """One lesson, ready to give examples."""

    def __init__(self, lesson: Lesson) -> None:
        self.lesson = lesson
        self._short = [one for one in lesson.narrations if len(one.video.speech.split()) <= _ONE_BREATH]
        self._long = [one for one in lesson.narrations if one not in self._short]
        self._stems = [stems(" ".join(own)) for own in lesson.steps]

    @cached_property
    def videos(self) -> list[tuple[Speech, dict[str, np.ndarray], np.ndarray, np.ndarray]]:
        """Each long narration, with the skim's features, its quotes' verdicts and its spans' hearts."""
        if not self._long:
            return []
        steps = embed_steps(Library("", tuple(Step(own[0]) for own in self.lesson.steps)), cached_encoder())
        speech = embed_videos([one.video for one in self._long], cached_encoder(), load_params().narration)
        return [
            (video, dict(skim_features(video, steps)), *_verdicts(one, video, len(self.lesson.steps)))
            for one, video in zip(self._long, speech)
        ]

    def idle_talk(self) -> list[str]:
        return [
            cue.text
            for speech, _, verdicts, _ in self.videos
            for cue, row in zip(speech.passages, verdicts)
            if cue.text and not row.any()
        ]

    def _pair(self, words: str, step: int, voice: Voice, verdicts: Collection[int], random: Random) -> Example:
        return Example(words, random.choice(self.lesson.steps[step]), voice, verdicts)

    def _quotes(self, skim: Head, random: Random) -> Iterator[Example]:
        """What the shortlist would bring, and some of the spans that it would miss."""
        for speech, features, verdicts, hearts in self.videos:
            skimmed = linear(skim, features)
            chosen = shortlist(skimmed, speech.spoken, MIN_FIRST_LOG_ODDS)  # wider than in use, for more near misses
            missed = hearts & (with_neighbours(chosen * (verdicts > NEITHER)) == 0)
            chance = np.where(verdicts == NEITHER, (10 * expit(skimmed)).clip(0.4, 1), 1) * chosen
            chance = np.where(missed, np.where(verdicts == SAYS, 0.5, 1), chance) * (verdicts != UNCLEAR)
            for at, step in np.argwhere(chance).tolist():
                if random.random() < chance[at, step]:
                    voice = Voice.TRAINEE if random.random() < 0.12 else Voice.NARRATOR
                    allowed = _NOT_SAID if verdicts[at, step] == NEITHER else (int(verdicts[at, step]),)
                    yield self._pair(quote(speech.wording, at), step, voice, allowed, random)

    def _rival(self, words: str, meant: Collection[int], random: Random) -> list[int]:
        """Another step, if there is one. Those that share most words are drawn oftenest."""
        others = [step for step in range(len(self._stems)) if step not in meant]
        shared = [len(self._stems[step] & stems(words)) for step in others]
        return random.choices(others, softmax(1.5 * np.array(shared)).tolist()) if others else []

    def _against_the_list(self, words: str, meant: dict[int, int], voice: Voice, random: Random) -> Iterator[Example]:
        """The words with each step that they mean, and with a rival."""
        for step, verdict in (dict.fromkeys(self._rival(words, meant, random), NEITHER) | meant).items():
            yield self._pair(words, step, voice, (verdict,), random)

    def _read_aloud(self, idle: Sequence[str], random: Random) -> Iterator[Example]:
        """A step in its own words, alone or amid talk that says no step, and at times taken back."""
        step = random.randrange(len(self.lesson.steps))
        voice = random.choice([*Voice, Voice.NARRATOR, Voice.TRAINEE])
        parts = [random.choice(self.lesson.steps[step])]
        verdict = SAYS
        if voice in (Voice.NARRATOR, Voice.TRAINEE):
            parts = [random.choice(("", "now", "next,", "then you", "you're supposed to", "some people")), *parts]
            if random.random() < 0.3 or parts[0] in ("you're supposed to", "some people"):
                parts[1] = f"{_ended(parts[1])} {_refusal(random)}"
                verdict = DENIES
            elif random.random() < 0.15:
                parts = [_refusal(random), *parts]
            parts = [random.choice((*random.sample(idle, 2), "")), *parts, random.choice((random.choice(idle), ""))]
        yield from self._against_the_list(" ".join(filter(None, parts)), {step: verdict}, voice, random)

    def _in_company(self, contrast: Contrast, idle: Sequence[str], random: Random) -> str:
        """Between the lines that are said before and after it, which are of other steps or of none."""
        others = [one.words for one in self.lesson.contrasts if one.step != contrast.step]
        before, after = (random.choice(random.choice((others or idle, others or idle, idle))) for _ in range(2))
        parts = [" ".join(before.split()[-11:]), contrast.words, " ".join(after.split()[:11])]
        return " ".join(_ended(part) for at, part in enumerate(parts) if at == 1 or random.random() < 0.8)

    def _miscounted(self, contrast: Contrast, random: Random) -> list[Contrast]:
        """A true report, with another number in place of one of the step's."""
        asked = _NUMBER.findall(self.lesson.steps[contrast.step][0])
        said = [number for number in _NUMBER.findall(contrast.words) if number in asked and number.isdigit()]
        if contrast.kind != "done" or not said:
            return []
        number = random.choice(said)
        other = random.choice((2 * int(number) + 1, int(number) // 2, 10 * int(number), int(number) + 5))
        words = re.sub(rf"\b{number}\b", str(other), contrast.words)
        return [Contrast("wrong", contrast.step, words)] if words != contrast.words else []

    def _contrasted(self, contrast: Contrast, idle: Sequence[str], random: Random) -> Iterator[Example]:
        has_amount = _NUMBER.search(self.lesson.steps[contrast.step][0])
        for voice, allowed in VERDICTS_BY_VOICE.items():
            is_loose = voice in (Voice.NARRATOR, Voice.NAME)
            is_rare = contrast.kind not in ("done", "wrong")
            if contrast.kind not in allowed or (is_loose and has_amount and contrast.kind == "wrong"):
                continue
            if random.random() < _SHARE_BY_VOICE[voice] * (2 if is_rare else 1):
                has_company = voice in (Voice.NARRATOR, Voice.TRAINEE) and random.random() < 0.5
                words = self._in_company(contrast, idle, random) if has_company else contrast.words
                yield self._pair(words, contrast.step, voice, allowed[contrast.kind], random)
                if not has_company and random.random() < 0.35:
                    rivals = self._rival(words, [contrast.step], random)
                    yield from (self._pair(words, rival, voice, (NEITHER,), random) for rival in rivals)
        if contrast.kind in _ACTS and random.random() < 0.4:
            named = {"named": "one"} if _ACTS[contrast.kind] != "none" else {}
            yield Example(contrast.words, "", Voice.FOLLOWER, kinds={"act": _ACTS[contrast.kind]} | named)

    def _remarked(self, remark: Remark, random: Random) -> Iterator[Example]:
        if remark.kinds:
            yield Example(remark.words, "", Voice.FOLLOWER, kinds=remark.kinds)
        if remark.verdicts is None:
            if random.random() < 0.3:
                rivals = self._rival(remark.words, (), random)
                yield from (self._pair(remark.words, rival, Voice.FOLLOWER, _NOT_SAID, random) for rival in rivals)
        elif random.random() < (1 if self.lesson.source == "reports" else 0.7 if remark.verdicts else 0.15):
            yield from self._against_the_list(remark.words, remark.verdicts, Voice.FOLLOWER, random)

    def _examples(self, skim: Head, idle: Sequence[str], random: Random) -> Iterator[Example]:
        yield from self._quotes(skim, random)
        if random.random() < 0.7:
            yield from self._read_aloud(idle, random)
        for narration in self._short:
            meant = {span.step: span.verdict for span in narration.spans}
            yield from self._against_the_list(narration.video.speech, meant, Voice.NARRATOR, random)
        for remark in self.lesson.remarks:
            yield from self._remarked(remark, random)
        for name in self.lesson.names:
            voice = Voice.NAME if random.random() < 0.8 else Voice.FOLLOWER  # a bare label, as a remark, is a report
            yield from self._against_the_list(name.words, name.verdicts or {}, voice, random)
        for contrast in self.lesson.contrasts:
            for one in (contrast, *self._miscounted(contrast, random)):
                yield from self._contrasted(one, idle, random)

    def examples(self, skim: Head, idle: Sequence[str], random: Random) -> list[Example]:
        """One pass's examples. `idle` is talk that says no step."""
        return [_as_captioned(example, random) for example in self._examples(skim, idle, random)]
