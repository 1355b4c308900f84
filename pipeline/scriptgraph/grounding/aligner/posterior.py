"""Where each step of one video is, and whether it is done, given what other videos show."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax

from scriptgraph.arrays import blur, with_neighbours
from scriptgraph.grounding.aligner.emissions import Emissions, excess_log_odds
from scriptgraph.grounding.aligner.order import in_pairs, in_sequence, ranked, usual_order
from scriptgraph.grounding.aligner.statistics import Statistics, learned
from scriptgraph.networks.heads import Features, Weights, linear

_COMMON_SHARE = 0.2  # a step that this share of the videos say is plainly part of the task


@dataclass(frozen=True, slots=True)
class Posterior:
    where: np.ndarray  # [N, K]: the chance of each passage, given that the step is done
    done: np.ndarray  # [K]
    many_videos: float  # from 0 for a video alone towards 1

    @property
    def responsibilities(self) -> np.ndarray:
        """[N, K]: r(n, k) = P(n | k) P(k done)"""
        return self.where * self.done


def done_features(emissions: Emissions, others: Statistics) -> Features:
    """[K] each. A step that other videos bear out is often done with few words; one that none does has to be heard."""
    return {
        "bias": np.ones(len(others.said)),
        "many_videos": np.full(len(others.said), others.reliability),
        "skimmed": emissions.skimmed_at_best,
        "said": excess_log_odds(emissions.said),
        "said_in_other_videos": others.reliability * np.log(np.minimum(others.share_said / _COMMON_SHARE + 0.01, 1)),
    }


def infer(emissions: Emissions, others: Statistics, order_prior: np.ndarray, weights: Weights) -> Posterior:
    """The E step for one video. Each term of the score s rests on those before it:

    s(n, k)   = w1 words + w2 · learned + w3 sequence + w4 gaps - w5 taken
    P(n | k)  = softmax over n of s(n, k)
    P(k done) = sigmoid(w · g(k))
    """
    reliability = others.reliability

    def weighed(name: str, values: np.ndarray) -> np.ndarray:
        return linear(
            weights.where, {f"{name}_alone": (1 - reliability) * values, f"{name}_among_many": reliability * values}
        )

    done = expit(linear(weights.done, done_features(emissions, others)))
    scores = weighed("words", emissions.by_words) + linear(weights.where, learned(emissions, others))
    if order_prior.any() or others.videos:
        order = ranked(usual_order(order_prior, others))
        scores += weighed("sequence", in_sequence(softmax(scores, axis=0), done, order))
    responsibilities = softmax(scores, axis=0) * done
    scores += weights.where["free_of_other_steps"] * (responsibilities - responsibilities.sum(axis=1, keepdims=True))
    if others.videos:
        scores += weights.where["gaps"] * reliability * in_pairs(emissions.time, responsibilities, order_prior, others)

    return Posterior(softmax(scores, axis=0), done, reliability)


def peaks(emissions: Emissions, posterior: Posterior) -> np.ndarray:
    """[N, K]: the chance that the step is near each passage. People say a thing a little before they do it."""
    return blur(emissions.time, 4, 1) @ posterior.where


def moment_features(emissions: Emissions, posterior: Posterior) -> Features:
    """Each broadcasts to [N, K]."""
    time = emissions.time
    done = posterior.done
    return {
        "bias": np.ones(1),
        "done": np.log(done + 1e-6),
        "around": np.log(blur(time, 15, 5) @ posterior.where + 0.02),
        "says": excess_log_odds(with_neighbours(emissions.reading.verdicts.says)),
        "said_of_all_steps": emissions.said.mean(keepdims=True),
        "seconds_a_step": np.log([(time[-1] - time[0]) / (done.sum() + 1) + 1]),
        "many_videos": np.array([posterior.many_videos]),
    }
