"""Whether a quote bears out a step, and not just the task's topic."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
from scipy.special import expit

from scriptgraph.alignment.arrays import bag, lead, unit, with_neighbours
from scriptgraph.alignment.evidence import Evidence
from scriptgraph.alignment.topic import Topic
from scriptgraph.alignment.weights import Features, Weights, linear
from scriptgraph.core.records import Cue
from scriptgraph.core.wording import contradicts, stem_list, stems

_WITHOUT_THE_VERB = 0.9  # talk of a sharp knife is often not about wetting it
_WORD_FOR_WORD = 0.8  # enough for a first mention, and too little for a repeat
_DENIES = re.compile(  # with the verb that it denies
    r"(?:\bnot|n['’]t)(?: (?:even|ever|really|usually|gonna|going|need|have|want|to))* (\w+)", re.IGNORECASE
)
_WARNS = re.compile(r"\b(?:never|avoid|don't (?:ever )?(?:use|mix)|do not (?:use|mix)|instead of)\b", re.IGNORECASE)


def quote(passages: Sequence[Cue], at: int) -> str:
    return " ".join(passage.text for passage in passages[max(at - 1, 0) : at + 2] if passage.text)


def heard_features(evidence: Evidence, moment: np.ndarray, weights: Weights) -> Features:
    """[N, K] each, of the quote around each passage. `moment` is the log odds that the step is under way there."""
    topic, said = evidence.topic, np.minimum(with_neighbours(evidence.step_words), 1)
    # `Make sure` and the task's own name are said all the time, and are no evidence.
    generic = np.array([weights.generic.get(word, 0.0) for word in topic.words[: said.shape[1]]])
    specific = topic.named * topic.rarity[: said.shape[1]] * (1 - generic) * topic.beyond_the_name
    return {
        "bias": np.ones(1),
        "specific_words_covered": said @ specific.T / (specific.sum(axis=1) + 1),
        "lead_over_other_steps": lead(unit(with_neighbours(evidence.meanings)) @ topic.meanings.T),
        "sounds": evidence.sounds,
        "moment": moment.clip(-4),
    }


def _word_for_word(evidence: Evidence) -> np.ndarray:
    """[N, K]: the passage says the whole step. That needs no other videos to compare with, as the features do."""
    library, wording = evidence.topic.library, evidence.speech.wording
    said = [f" {' '.join(words)} " for words in evidence.speech.said]
    found = np.zeros((len(said), len(library.texts)), dtype=bool)
    for step, text in enumerate(library.texts):
        if len(own := stem_list(text)) > 1 and not set(own) <= stems(library.task):
            phrase = f" {' '.join(own)} "
            found[:, step] = [phrase in one and not contradicts(text, words) for one, words in zip(said, wording)]
    return found


def _has_the_verb(topic: Topic, said: Sequence[Iterable[str]]) -> np.ndarray:
    """[N, K]: the first word of one of the step's wordings is among a passage's stems, or a neighbour's."""
    columns, verbs = topic.any_verbs
    return with_neighbours(bag(said, columns) @ verbs.T) > 0


class Hearing:
    """What one video's quotes say of each step. To warn against a thing is not to do it."""

    def __init__(self, evidence: Evidence, weights: Weights) -> None:
        self._evidence, self._weights = evidence, weights
        topic, speech = evidence.topic, evidence.speech
        warns = np.array([[bool(_WARNS.search(passage.text))] for passage in speech.passages])
        is_warning = np.array([bool(_WARNS.search(text)) for text in topic.library.texts])
        denied = _has_the_verb(topic, [stems(" ".join(_DENIES.findall(text))) for text in speech.wording])
        self._counts = evidence.spoken * (~(warns | denied) | is_warning)
        self._discount = np.where(_has_the_verb(topic, speech.said), 1, _WITHOUT_THE_VERB)
        self._least = _WORD_FOR_WORD * _word_for_word(evidence)

    def chances(self, moment: np.ndarray) -> np.ndarray:
        """[N, K]: the chance that each passage's quote is about each step."""
        fitted = expit(linear(self._weights.heard, heard_features(self._evidence, moment, self._weights)))
        return np.maximum(fitted * self._discount, self._least) * self._counts
