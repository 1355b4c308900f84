"""The chance that a quote says its step: the reader's word, weighed with the rest of the video and the other videos."""

import numpy as np
from scipy.special import expit

from scriptgraph.alignment.arrays import lead, with_neighbours
from scriptgraph.alignment.evidence import Evidence, strength
from scriptgraph.alignment.locating import Located
from scriptgraph.alignment.tally import Tally, learned
from scriptgraph.alignment.weights import Features, Weights, linear


def heard_features(evidence: Evidence, located: Located, others: Tally) -> Features:
    """Each broadcasts to [N, K]."""
    reading, sure = evidence.reading, others.sureness
    says, nearby = strength(reading.says), strength(with_neighbours(reading.says))
    return {
        "bias": np.ones(1),
        "many_videos": np.array([sure]),
        "says": says,
        "skimmed": reading.skimmed,
        "lead_over_other_steps": lead(nearby),
        "place": np.log(with_neighbours(located.where) + 0.02),
        "said_in_other_videos": sure * np.log(others.share_said + 0.05),
        **learned(evidence, others),
    }


def heard_chances(evidence: Evidence, located: Located, others: Tally, weights: Weights) -> np.ndarray:
    """[N, K]: zero where the reader has not read, or takes the words rather for a denial."""
    reading = evidence.reading
    return expit(linear(weights.heard, heard_features(evidence, located, others))) * (reading.says > reading.denies)
