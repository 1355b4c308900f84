"""What the reader makes of one video. A cheap skim chooses the passages that are worth its time.

All of it rests on that video and the list alone, so it can be cached. Shapes are for N passages and K steps.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from more_itertools import triplewise

from scriptgraph.arrays import bag, in_context, lead, unit, with_neighbours
from scriptgraph.networks.encoder import Encoder, Scale
from scriptgraph.networks.heads import Features, linear, shipped_weights
from scriptgraph.reader.interface import Reader, Verdicts, Voice
from scriptgraph.reader.passages import Speech
from scriptgraph.records import Library
from scriptgraph.text.words import stem_list

_PLACES_A_STEP = 3  # that are read, and one more for each so many passages:
_PASSAGES_A_FURTHER_PLACE = 100
MIN_FIRST_LOG_ODDS = -5.0  # of the skim, for a step's best place to be read
_MIN_FURTHER_LOG_ODDS = -3.0  # for its other places
_AUDITED_PASSAGES = 12  # for each step


@dataclass(frozen=True)
class EmbeddedSteps:
    """A library as one encoder sees it."""

    library: Library
    vectors: np.ndarray
    scale: Scale

    @cached_property
    def words(self) -> tuple[dict[str, int], np.ndarray, np.ndarray]:
        """Each stem's column, and [K, words] twice: the stems of each step, and its first."""
        worded = [stem_list(" ".join((step.text, *step.wordings))) for step in self.library.steps]
        columns = {word: column for column, word in enumerate(sorted(set().union(*worded)))}
        return columns, bag(worded, columns).toarray(), bag([words[:1] for words in worded], columns).toarray()


def embed_steps(library: Library, embed: Encoder) -> EmbeddedSteps:
    wordings = [(step.text, *step.wordings) for step in library.steps]
    vectors = np.split(embed([text for own in wordings for text in own]), np.cumsum([len(own) for own in wordings]))
    means = np.array([own.mean(axis=0) for own in vectors[:-1]])
    return EmbeddedSteps(library, unit(means), embed.scale)


def _shared_words(speech: Speech, steps: EmbeddedSteps) -> Features:
    """[N, K] each. A word counts less the oftener the video says it, and the more steps hold it."""
    columns, named, verbs = steps.words
    in_threes = [before + own + after for before, own, after in triplewise([[], *speech.said, []])]
    said = bag(speech.said, columns)
    around = bag(in_threes, columns)
    rarity = -np.log(said.sum(axis=0) / (len(speech.said) + 10) + 0.01)
    telling = (named * np.maximum(rarity, 0.1) / np.sqrt(named.sum(axis=0))).T  # [words, K]
    whole = telling.sum(axis=0) + 1e-9
    shared_around = around @ telling
    return {
        "words_covered": said @ telling / whole,
        "words_covered_around": shared_around / whole,
        "words_shared_around": np.log1p(shared_around),  # nobody says much of a long step's wording
        "verb_around": around @ verbs.T,
    }


def skim_features(speech: Speech, steps: EmbeddedSteps) -> Features:
    """Each broadcasts to [N, K]."""
    vectors = speech.vectors.astype(np.float32)
    # What the video and the list have in common is the topic, which is no evidence for any one step.
    topic = (vectors.sum(axis=0) / speech.spoken.sum() + steps.vectors.mean(axis=0)) / 2
    beyond = unit(vectors - topic) * speech.spoken
    their_own = unit(steps.vectors - topic)
    meaning = beyond @ their_own.T
    meaning_around = unit(with_neighbours(beyond)) @ their_own.T
    likeness = steps.scale.likeness(vectors @ steps.vectors.T) * speech.spoken
    return {
        "bias": np.ones(1),
        "likeness": likeness,
        "likeness_around": steps.scale.likeness(in_context(vectors) @ steps.vectors.T),
        "usual_likeness": likeness.sum(axis=0) / (speech.spoken.sum() + 3),
        "meaning": meaning,
        "meaning_around": meaning_around,
        "lead_over_other_steps": lead(meaning),
        **_shared_words(speech, steps),
    }


def shortlist(skimmed: np.ndarray, spoken: np.ndarray, min_further: float = _MIN_FURTHER_LOG_ODDS) -> np.ndarray:
    """[N, K]: each step's best few passages by the log odds `skimmed`, and never two neighbours."""
    left = np.where(spoken, skimmed, -np.inf)
    chosen = np.zeros(skimmed.shape, dtype=bool)
    every = np.arange(skimmed.shape[1])
    for turn in range(_PLACES_A_STEP + len(skimmed) // _PASSAGES_A_FURTHER_PLACE):
        best = left.argmax(axis=0)
        chosen[best, every] |= left[best, every] >= (min_further if turn else MIN_FIRST_LOG_ODDS)
        for offset in (-1, 0, 1):
            left[(best + offset).clip(0, len(left) - 1), every] = -np.inf
    return chosen


@dataclass(frozen=True, slots=True)
class Reading:
    speech: Speech
    skimmed: np.ndarray  # [N, K]: the log odds by which the shortlist was drawn
    verdicts: Verdicts  # the reader's, on the quote around each passage

    @property
    def video_id(self) -> str:
        return self.speech.video_id


def _for_an_audit(skimmed: np.ndarray, spoken: np.ndarray) -> np.ndarray:
    """[N, K]: many more of each step's passages, however faint, since a trainee may have other words for it."""
    ranks = np.where(spoken, -skimmed, np.inf).argsort(axis=0).argsort(axis=0)
    return (ranks < _AUDITED_PASSAGES) & spoken


def read_speech(videos: Sequence[Speech], steps: EmbeddedSteps, reader: Reader, voice: Voice) -> list[Reading]:
    """Skim each video, and have the reader judge its shortlist."""
    choose = _for_an_audit if voice is Voice.TRAINEE else shortlist
    skims = [linear(shipped_weights().skim, skim_features(video, steps)).astype(np.float32) for video in videos]
    shortlists = [choose(skimmed, video.spoken) for video, skimmed in zip(videos, skims)]
    heard = reader.hear(videos, steps.library.task, steps.library.texts, voice, shortlists)
    return list(map(Reading, videos, skims, heard))
