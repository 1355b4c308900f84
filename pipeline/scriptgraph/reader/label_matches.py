"""Which step of an article a label is about. `python -m training` fits the weights."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from scriptgraph.networks.encoder import Embed
from scriptgraph.networks.heads import Features, Weights, linear, shipped_weights
from scriptgraph.params import LabelParams
from scriptgraph.reader.interface import Voice
from scriptgraph.reader.pairs import SAYS
from scriptgraph.reader.trained import TrainedReader
from scriptgraph.records import Library
from scriptgraph.text.words import stems, words

_MIN_READ_CHANCE = 0.02  # under which no shared word helps, as in `remove cap` and `Close the cap`
_NO_STEP = -2.0  # the score of "no step fits", without which the least bad of a few steps would have a sure lead


@dataclass(frozen=True, slots=True)
class Match:
    label: str
    step: int | None
    score: float
    nearest: int | None = None


def greedy_matches(labels: Sequence[str], steps: Sequence[str], embed: Embed, k1: float) -> list[Match]:
    """The paper's rule: best pairs first, each step used once."""
    cosines = embed(labels) @ embed(steps).T
    matches = [Match(label, None, float(row.max()), int(row.argmax())) for label, row in zip(labels, cosines)]
    while cosines.max() >= k1:
        label, step = map(int, np.unravel_index(cosines.argmax(), cosines.shape))
        matches[label] = replace(matches[label], step=step, score=float(cosines[label, step]))
        cosines[label] = -1
        cosines[:, step] = -1
    return matches


def pair_features(labels: Sequence[str], library: Library, embed: Embed) -> Features:
    """[steps, labels] each."""
    names = np.array([TrainedReader().against(label, library.texts, Voice.NAME)[:, SAYS] for label in labels]).T
    last = {step.article: step.place for step in sorted(library.steps, key=lambda step: step.place)}
    places = np.array([[(step.place - 0.5) / max(last[step.article], 1)] for step in library.steps])
    own_words = list(map(stems, labels))
    covered = [[len(own & theirs) / max(len(own), 1) for own in own_words] for theirs in map(stems, library.texts)]
    return {
        "names_the_step": logit(names),
        # These two are scaled to the log odds, since the weights share one penalty.
        "words_covered": 3 * np.array(covered),
        "cosine": 10 * embed(library.texts) @ embed(labels).T,
        "distance_in_order": np.abs(places - (np.arange(len(labels)) + 0.5) / len(labels)),
    }


def sure_features(scores: np.ndarray) -> Features:
    """[labels] each: whether a label's best step is right depends on its lead over the next."""
    ranked = np.sort(scores, axis=0)
    rival = ranked[:-1].max(axis=0, initial=_NO_STEP)
    return {"bias": np.ones(scores.shape[1]), "lead": ranked[-1] - rival}


def match_labels(
    labels: Sequence[str], library: Library, embed: Embed, params: LabelParams, weights: Weights | None = None
) -> list[Match]:
    if not library.steps:
        return [Match(label, None, 0.0) for label in labels]
    if params.method == "paper":
        return greedy_matches(labels, library.texts, embed, params.k1)
    weights = weights or shipped_weights()
    pairs = pair_features(labels, library, embed)
    scores = linear(weights.label_step, pairs)
    scores[pairs["names_the_step"] < logit(_MIN_READ_CHANCE)] = _NO_STEP
    chances = expit(linear(weights.label_sure, sure_features(scores)))
    matches = []
    for label, best, chance in zip(labels, scores.argmax(axis=0).tolist(), chances.round(3).tolist()):
        if same := [step for step, text in enumerate(library.texts) if words(text) == words(label)]:
            best = same[0]
            chance = 1.0
        sure = chance >= params.confidence
        matches.append(Match(label, best if sure else None, chance, best))
    return matches
