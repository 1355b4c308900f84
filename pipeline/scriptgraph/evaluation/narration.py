"""Narration grounding against labels, for the videos that have both."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from scriptgraph.evaluation.predictions import Scores
from scriptgraph.records import Grounding

_TOLERANCE = 5  # seconds between a word and its deed


def _scores(claims: list[tuple[float, bool]], wanted: int) -> Scores:
    """Each claim is a score, and whether the mention is right."""
    scores, hits = np.array(claims, dtype=float).reshape(-1, 2).T
    gaps = np.bincount(np.minimum(scores * 10, 9).astype(int), weights=scores - hits)
    figures = {
        "step_f1": 2 * hits.sum() / (len(claims) + wanted),
        "precision": hits.sum() / max(len(claims), 1),
        "recall": hits.sum() / wanted,
        "calibration_error": np.abs(gaps).sum() / max(len(claims), 1),
    }
    return {name: round(float(value), 4) for name, value in figures.items()}


def narration_scores(videos: Iterable[tuple[Grounding, Grounding]]) -> dict[str, Any]:
    """Of each (narrated, labelled) pair. A step's first mention is right if its middle lies in a span of that step.

    The figures are those of heard mentions. Inferred ones have their own.
    """
    heard: list[tuple[float, bool]] = []
    inferred: list[tuple[float, bool]] = []
    count = wanted = 0
    for narrated, labelled in videos:
        count, wanted = count + 1, wanted + len(labelled.path)
        for found in {mention.step: mention for mention in reversed(narrated.mentions)}.values():
            middle = (found.start + found.end) / 2
            spans = (span for span in labelled.mentions if span.step == found.step)
            right = any(span.start - _TOLERANCE <= middle <= span.end + _TOLERANCE for span in spans)
            (heard if found.heard else inferred).append((found.score, right))
    if not count:
        return {"videos": 0}
    scores = _scores(heard, wanted)
    return {"videos": count, **scores, "precision_of_heard": scores["precision"], "inferred": _scores(inferred, wanted)}
