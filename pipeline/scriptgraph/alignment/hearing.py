"""The chance that a quote says its step: the reader's word, weighed with where the step is likely to be."""

import numpy as np
from scipy.special import expit

from scriptgraph.alignment.arrays import with_neighbours
from scriptgraph.alignment.evidence import Evidence, strength
from scriptgraph.alignment.locating import Located
from scriptgraph.alignment.weights import Features, Weights, linear


def heard_features(evidence: Evidence, located: Located) -> Features:
    """Each broadcasts to [N, K].

    What other videos say for a step counts through its place. As terms of their own, they did worse on left-out tasks.
    """
    return {
        "bias": np.ones(1),
        "many_videos": np.array([located.many_videos]),
        "says": strength(evidence.reading.says),
        "skimmed": evidence.reading.skimmed,
        "place": np.log(with_neighbours(located.where) + 0.02),
    }


def heard_chances(evidence: Evidence, located: Located, weights: Weights) -> np.ndarray:
    """[N, K]: zero where the reader has not read, or takes the words rather for a denial."""
    reading = evidence.reading
    return expit(linear(weights.heard, heard_features(evidence, located))) * (reading.says > reading.denies)
