"""Narration grounding against labels, for the videos that have both."""

from collections.abc import Iterable

import numpy as np

from scriptgraph.core.records import Grounding
from scriptgraph.evaluation.predictions import Scores

_TOLERANCE = 5  # seconds between a word and its deed


def narration_scores(videos: Iterable[tuple[Grounding, Grounding]]) -> Scores:
    """Of each (narrated, labelled) pair. A step's first mention is right if its middle lies in a span of that step."""
    claims: list[tuple[float, bool, bool]] = []  # score, heard, right
    count = wanted = 0
    for narrated, labelled in videos:
        count, wanted = count + 1, wanted + len(labelled.path)
        for found in {mention.step: mention for mention in reversed(narrated.mentions)}.values():
            middle, spans = (
                (found.start + found.end) / 2,
                (span for span in labelled.mentions if span.step == found.step),
            )
            right = any(span.start - _TOLERANCE <= middle <= span.end + _TOLERANCE for span in spans)
            claims.append((found.score, found.heard, right))
    if not count:
        return {"videos": 0}
    scores, heard, hits = np.array(claims, dtype=float).reshape(-1, 3).T
    gaps = np.bincount(np.minimum(scores * 10, 9).astype(int), weights=scores - hits)
    figures = {
        "step_f1": 2 * hits.sum() / (len(claims) + wanted),
        "precision": hits.sum() / max(len(claims), 1),
        "precision_of_heard": hits @ heard / max(heard.sum(), 1),
        "calibration_error": np.abs(gaps).sum() / max(len(claims), 1),
    }
    return {"videos": count} | {name: round(float(value), 4) for name, value in figures.items()}
