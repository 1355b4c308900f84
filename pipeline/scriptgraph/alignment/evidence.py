"""What one video's words say of each step, before anything is learned about the steps from other videos.

Shapes are for N passages, K steps, and vectors of D numbers.
"""

import numpy as np
from scipy.special import expit, softmax

from scriptgraph.alignment import kinds
from scriptgraph.alignment.arrays import bag, blur, in_context, lead, standard, unit, with_neighbours
from scriptgraph.alignment.passages import Speech
from scriptgraph.alignment.scale import UNRELATED
from scriptgraph.alignment.topic import Topic, word_pairs
from scriptgraph.alignment.weights import Features, Weights, linear

_IN_THE_WORDS = (
    "likeness_with_neighbours",
    "lead_over_other_steps",
    "words_covered_with_neighbours",
    "own_word",
    "verb_and_object",
    "phrase",
    "instruction",
    "social_around",
)


def sound_features(stated: Features) -> Features:
    return {"bias": np.ones(1), **{name: stated[name] for name in _IN_THE_WORDS}}


class Evidence:
    """One video against a topic."""

    def __init__(self, speech: Speech, topic: Topic, weights: Weights) -> None:
        self.speech, self.topic, self.time = speech, topic, speech.time
        vectors = speech.vectors.astype(np.float32)
        said = speech.said
        self.spoken = np.array([[bool(passage.text)] for passage in speech.passages])  # [N, 1]
        self.words = bag(said, topic.columns)  # [N, all words]
        self.step_words = self.words[:, : topic.named.shape[1]].astype(np.int8).toarray()  # [N, the steps' words]
        self.phrases = bag([word_pairs(words) for words in said], topic.phrases[0])
        small_words = [kinds.terms(passage.text) for passage in speech.passages]
        self.instruction = expit(kinds.log_odds(weights.instruction, small_words))[:, None] * self.spoken
        self.social = expit(kinds.log_odds(weights.social, small_words))[:, None] * self.spoken
        self.position = (np.arange(len(said))[:, None] + 0.5) / len(said)
        self.just_said, self.said_around = blur(self.time, 4, 4), blur(self.time, 10)
        # [N, D]: each passage less what all of the task's passages share
        self.meanings = unit((vectors - topic.centre) @ topic.whiten) * self.spoken
        stated = self.stated()
        self.by_words = linear(weights.words, stated)  # [N, K], log odds
        self.sounds = expit(linear(weights.sounds, sound_features(stated))) * self.spoken  # [N, K]
        self.likeness_at_best = (softmax(self.by_words, axis=0) * stated["likeness_with_neighbours"]).sum(axis=0)  # [K]

    def around(self, values: np.ndarray) -> np.ndarray:
        """The mean over the passages near each."""
        return self.said_around @ values / self.said_around.sum(axis=1)[:, None]

    def likeness(self, vectors: np.ndarray) -> np.ndarray:
        return np.maximum(self.topic.scale.likeness(vectors @ self.topic.steps.T) - UNRELATED, 0)

    def stated(self) -> Features:
        """[N, K] or [N, 1] each: how each passage compares with each step as the list words it."""
        topic, near = self.topic, np.minimum(with_neighbours(self.step_words), 1)
        vectors = self.speech.vectors.astype(np.float32)
        likeness, meaning = self.likeness(vectors), self.meanings @ topic.meanings.T
        covered = self.step_words @ topic.telling.T
        both = standard(meaning) + standard(covered)
        strong = np.maximum(both, 0)
        earlier = np.r_[np.zeros_like(covered[:1]), np.maximum.accumulate(covered)[:-1]]
        return {
            "likeness": likeness,
            "likeness_with_neighbours": self.likeness(in_context(vectors)),
            "meaning": meaning,
            "meaning_in_deviations": standard(meaning),
            "lead_over_other_steps": lead(meaning),
            "likeness_of_any_step": likeness.max(axis=1, keepdims=True),
            "words_covered": covered,
            "words_covered_with_neighbours": near @ topic.telling.T,
            "words_not_said_before": np.maximum(covered - earlier, 0),
            "own_word": np.minimum(self.step_words @ topic.own.T, 1),
            "verb": self.step_words @ topic.verbs.T,
            "verb_and_object": (near @ topic.verbs.T) * np.minimum(near @ (topic.named - topic.verbs).T, 1),
            "phrase": np.minimum(self.phrases @ topic.phrases[1].T, 1),
            "just_said": np.log1p(self.just_said @ strong),
            "said_around": np.log1p(self.said_around @ strong),
            "all_steps_said_around": np.log1p(self.said_around @ strong.mean(axis=1, keepdims=True)),
            "silence": 1.0 - self.spoken,
            "instruction": self.instruction,
            "instruction_around": self.around(self.instruction),
            "social_around": self.around(self.social),
            "opening": np.exp(-self.position / 0.1),
            "close": np.exp((self.position - 1) / 0.05),
            "position": self.position,
        }
