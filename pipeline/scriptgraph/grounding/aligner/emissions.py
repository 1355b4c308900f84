"""What one video's words say of each step, before anything is learned about the steps from other videos.

Shapes are for N passages, K steps, and vectors of D numbers.
"""

import numpy as np
from scipy.special import expit, logit, softmax

from scriptgraph.arrays import bag, blur, lead, standard, unit, with_neighbours
from scriptgraph.grounding.aligner.topic import Topic
from scriptgraph.heads.linear import Features, Weights, linear, log_odds, terms
from scriptgraph.reader.narration import Reading

_FAINT = 0.01  # a chance under this says no more than an unread passage does


def strength(chances: np.ndarray) -> np.ndarray:
    """The log odds above those of an unread passage."""
    return logit(chances.clip(_FAINT, 1 - _FAINT)) - logit(_FAINT)


class Evidence:
    """One video against a topic."""

    def __init__(self, reading: Reading, topic: Topic, weights: Weights) -> None:
        speech = reading.speech
        self.reading, self.speech, self.topic, self.time = reading, speech, topic, speech.time
        self.words = bag(speech.said, topic.columns)  # [N, all words]
        small_words = [terms(passage.text) for passage in speech.passages]
        self.instruction = expit(log_odds(weights.instruction, small_words))[:, None] * speech.spoken
        self.social = expit(log_odds(weights.social, small_words))[:, None] * speech.spoken
        self.position = (np.arange(len(self.time))[:, None] + 0.5) / len(self.time)
        self.just_said, self.said_around = blur(self.time, 4, 4), blur(self.time, 10)
        # [N, D]: each passage less what all of the task's passages share
        self.meanings = unit((speech.vectors.astype(np.float32) - topic.centre) @ topic.whiten) * speech.spoken
        self.by_words = linear(weights.words, self.stated())  # [N, K], log odds
        self.skimmed_at_best = (softmax(self.by_words, axis=0) * reading.skimmed).sum(axis=0)  # [K]

    @property
    def said(self) -> np.ndarray:
        """[K]: the reader's best chance for each step."""
        return self.reading.says.max(axis=0)

    def around(self, values: np.ndarray) -> np.ndarray:
        """The mean over the passages near each."""
        return self.said_around @ values / self.said_around.sum(axis=1)[:, None]

    def stated(self) -> Features:
        """[N, K] or [N, 1] each: what each passage, and the speech around it, says of each step."""
        says, skimmed = self.reading.says, self.reading.skimmed
        meaning = self.meanings @ self.topic.meanings.T
        strong = np.maximum(standard(meaning) + standard(skimmed), 0)
        return {
            "says": strength(says),
            "says_with_neighbours": strength(with_neighbours(says)),
            "says_just_before": self.just_said @ says,
            "says_around": self.said_around @ says,
            "says_of_any_step": says.max(axis=1, keepdims=True),
            "skimmed": skimmed,
            "meaning_in_deviations": standard(meaning),
            "lead_over_other_steps": lead(meaning),
            "just_said": np.log1p(self.just_said @ strong),
            "said_around": np.log1p(self.said_around @ strong),
            "all_steps_said_around": np.log1p(self.said_around @ strong.mean(axis=1, keepdims=True)),
            "silence": 1.0 - self.speech.spoken,
            "instruction": self.instruction,
            "instruction_around": self.around(self.instruction),
            "social_around": self.around(self.social),
            "opening": np.exp(-self.position / 0.1),
            "close": np.exp((self.position - 1) / 0.05),
            "position": self.position,
        }
