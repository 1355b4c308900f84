"""Which step of an article a label is about. `python -m benchmarks.labels fit` fits the weights."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import expit

from scriptgraph.alignment.arrays import unit
from scriptgraph.alignment.scale import measure_scale
from scriptgraph.alignment.weights import Features, Head, linear
from scriptgraph.core.config import LabelParams
from scriptgraph.core.records import Library
from scriptgraph.core.wording import contradicts, stems, words
from scriptgraph.embedding.encoder import Embed

WEIGHTS = Path(__file__).with_name("label_weights.json")
_CLAUSE = re.compile(r"[,;:.]|\b(?:and|then|or|to|by)\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Match:
    label: str
    step: int | None
    score: float
    nearest: int | None = None


@cache
def _shipped() -> dict[str, Head]:
    return json.loads(WEIGHTS.read_bytes())


def greedy_matches(labels: Sequence[str], steps: Sequence[str], embed: Embed, k1: float) -> list[Match]:
    """The paper's rule: best pairs first, each step used once."""
    cosines = embed(labels) @ embed(steps).T
    matches = [Match(label, None, float(row.max()), int(row.argmax())) for label, row in zip(labels, cosines)]
    while cosines.max() >= k1:
        label, step = map(int, np.unravel_index(cosines.argmax(), cosines.shape))
        matches[label] = replace(matches[label], step=step, score=float(cosines[label, step]))
        cosines[label], cosines[:, step] = -1, -1
    return matches


def _verbs(instruction: str) -> list[str]:
    """An instruction's clauses begin with their verbs."""
    return [said[0] for clause in _CLAUSE.split(instruction) if (said := words(clause))] or [instruction]


def pair_features(labels: Sequence[str], library: Library, embed: Embed) -> Features:
    """[steps, labels] each."""
    scale, texts = measure_scale(embed), library.texts
    vectors, topic = embed(texts), embed([library.task])[0]
    # Set in its task, `start loose` comes to mean wheel nuts. The task's own direction is then taken out again.
    in_context = unit(embed([f"{library.task}: {label}" for label in labels]) - topic / 2)
    verbs = embed([_verbs(label)[0] for label in labels])
    uses = Counter(word for label in labels for word in stems(label))
    last = {step.article: step.place for step in sorted(library.steps, key=lambda step: step.place)}
    places = np.array([[(step.place - 0.5) / max(last[step.article], 1)] for step in library.steps])

    def covered(label: str, text: str) -> float:
        telling, said = {word: 1 / uses[word] for word in sorted(stems(label))}, stems(text)
        return sum(weight for word, weight in telling.items() if word in said) / (sum(telling.values()) or 1)

    return {
        "likeness": scale.likeness(vectors @ embed(labels).T),
        "likeness_in_the_task": scale.likeness(vectors @ in_context.T),
        "likeness_of_the_verbs": scale.likeness(
            np.array([(embed(_verbs(text)) @ verbs.T).max(axis=0) for text in texts])
        ),
        "words_covered": np.array([[covered(label, text) for label in labels] for text in texts]),
        "distance_in_order": np.abs(places - (np.arange(len(labels)) + 0.5) / len(labels)),
        "contradiction": np.array([[float(contradicts(label, text)) for label in labels] for text in texts]),
    }


def sure_features(scores: np.ndarray) -> Features:
    """[labels] each: whether a label's best step is right depends on its score, and on its lead over the next."""
    ranked = np.sort(scores, axis=0)
    return {"bias": np.ones(scores.shape[1]), "score": ranked[-1], "lead": ranked[-1] - ranked[-2:][0]}


def match_labels(
    labels: Sequence[str], library: Library, embed: Embed, params: LabelParams, weights: dict[str, Head] | None = None
) -> list[Match]:
    if not library.steps:
        return [Match(label, None, 0.0) for label in labels]
    if params.method == "paper":
        return greedy_matches(labels, library.texts, embed, params.k1)
    weights = weights or _shipped()
    scores = linear(weights["which"], pair_features(labels, library, embed))
    chances = expit(linear(weights["sure"], sure_features(scores)))
    matches = []
    for label, best, chance in zip(labels, scores.argmax(axis=0).tolist(), chances.round(3).tolist()):
        if same := [step for step, text in enumerate(library.texts) if words(text) == words(label)]:
            best, chance = same[0], 1.0
        sure = chance >= params.confidence and not contradicts(label, library.texts[best])
        matches.append(Match(label, best if sure else None, chance, best))
    return matches
