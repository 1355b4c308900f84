"""Where each step of one video is, and whether it is done, given what other videos show."""

from dataclasses import dataclass
from statistics import median

import numpy as np
from scipy.special import expit, softmax

from scriptgraph.arrays import blur, with_neighbours
from scriptgraph.grounding.aligner.emissions import Evidence, strength
from scriptgraph.grounding.aligner.ordering import in_pairs, in_sequence, ranked, usual_order
from scriptgraph.grounding.aligner.statistics import Tally, learned
from scriptgraph.heads.linear import Features, Weights, linear

_COMMON = 0.2  # a step that this share of the videos say is plainly part of the task


@dataclass(frozen=True, slots=True)
class Located:
    where: np.ndarray  # [N, K]: the chance of each passage, given that the step is done
    done: np.ndarray  # [K]
    log_evidence: np.ndarray  # [K]: log mean exp of the step's scores, which is the objective
    many_videos: float  # from 0 for a video alone towards 1

    @property
    def belief(self) -> np.ndarray:
        return self.where * self.done


def done_features(evidence: Evidence, others: Tally, fit: np.ndarray | None = None) -> Features:
    """[K] each. A step that other videos bear out is often done with few words; one that none does has to be heard.

    `fit` is the step's log evidence in this video. Until that is known, the other videos' stands in.
    """
    sure = others.sureness
    their_fit = standing(others.fit / max(float(others.videos), 1))
    return {
        "bias": np.ones(len(their_fit)),
        "many_videos": np.full(len(their_fit), sure),
        "skimmed": evidence.skimmed_at_best,
        "said": strength(evidence.said),
        "fit": their_fit if fit is None else standing(fit),
        "fit_in_other_videos": sure * np.minimum(their_fit, 0),
        "said_in_other_videos": sure * np.log(np.minimum(others.share_said / _COMMON + 0.01, 1)),
    }


def standing(fit: np.ndarray) -> np.ndarray:
    """[K]: each step's log evidence beside that of the middling step."""
    middling = median(fit.tolist())
    return (fit - middling) / (abs(middling) + 1)


def locate(evidence: Evidence, others: Tally, lean: np.ndarray, weights: Weights) -> Located:
    """Words first, then the sequence of the steps, then their gaps. `lean` is the list's order, as far as trusted."""
    sure = others.sureness

    def weighed(name: str, values: np.ndarray) -> np.ndarray:
        return linear(weights.where, {f"{name}_alone": (1 - sure) * values, f"{name}_among_many": sure * values})

    done = expit(linear(weights.done, done_features(evidence, others)))
    scores = weighed("words", evidence.by_words) + linear(weights.where, learned(evidence, others))
    if lean.any() or others.videos:
        scores += weighed("sequence", in_sequence(softmax(scores, axis=0), done, ranked(usual_order(lean, others))))
    belief = softmax(scores, axis=0) * done
    centre = scores.mean(axis=0)
    scores += weights.where["free_of_other_steps"] * (belief - belief.sum(axis=1, keepdims=True))
    if others.videos:
        scores += weights.where["gaps"] * sure * in_pairs(evidence.time, belief, lean, others)

    log_evidence = np.logaddexp.reduce(scores - centre, axis=0) - np.log(len(scores))
    done = expit(linear(weights.done, done_features(evidence, others, log_evidence)))
    return Located(softmax(scores, axis=0), done, log_evidence, sure)


def peaks(evidence: Evidence, located: Located) -> np.ndarray:
    """[N, K]: the chance that the step is near each passage. People say a thing a little before they do it."""
    return blur(evidence.time, 4, 1) @ located.where


def moment_features(evidence: Evidence, located: Located) -> Features:
    """Each broadcasts to [N, K]."""
    time, done = evidence.time, located.done
    return {
        "bias": np.ones(1),
        "done": np.log(done + 1e-6),
        "around": np.log(blur(time, 15, 5) @ located.where + 0.02),
        "says": strength(with_neighbours(evidence.reading.says)),
        "said_of_all_steps": evidence.said.mean(keepdims=True),
        "fit": standing(located.log_evidence),
        "instruction_around": evidence.around(evidence.instruction),
        "seconds_a_step": np.log([(time[-1] - time[0]) / (done.sum() + 1) + 1]),
        "many_videos": np.array([located.many_videos]),
    }
