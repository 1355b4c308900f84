"""The likeliest runs of a video: a semi-Markov beam search, whose hypotheses remember which steps are done."""

import numpy as np

from scriptgraph.pictures.grammar import Grammar

_BEAM = 24


def decode(evidence: np.ndarray, grammar: Grammar) -> np.ndarray:
    """The class of each second.

    Args:
        evidence: [seconds, C], how much each second speaks for each class, in log odds. Class 0 is the background.
        grammar: What may follow what, and for how long.
    """
    seconds, size = evidence.shape
    so_far = np.r_[np.zeros((1, size)), evidence.cumsum(axis=0)]
    longest = len(grammar.durations)
    hashes = np.random.default_rng(0).random((2, size))

    # The hypotheses whose last run ends at each second
    last = np.zeros((seconds + 1, _BEAM), int)  # their last step
    done = np.zeros((seconds + 1, _BEAM, size), bool)
    done[..., 0] = True
    back = np.zeros((seconds + 1, _BEAM, 3), int)  # that run's class and start, and the hypothesis that it went on from
    # The score of starting each class after each of them, for the latest seconds
    openings = np.full((longest, _BEAM, size), -np.inf)

    scores = np.r_[0, np.full(_BEAM - 1, -np.inf)]
    for end in range(1, seconds + 1):
        opening = grammar.next_steps(last[end - 1], done[end - 1]) + np.log1p(-grammar.pause)
        opening[:, 0] = np.log(grammar.pause)
        openings[1:] = openings[:-1]
        openings[0] = scores[:, None] + opening - so_far[end - 1]

        closings = openings + grammar.durations[:, None]
        ranked = np.argsort(-closings.max(axis=0) - so_far[end], axis=None)[: 4 * _BEAM]
        parents, classes = np.divmod(ranked, size)
        lengths = closings[:, parents, classes].argmax(axis=0)
        starts = np.maximum(end - 1 - lengths, 0)
        now_last = np.where(classes, classes, last[starts, parents])
        now_done = done[starts, parents] | (classes[:, None] == np.arange(size))

        # Of hypotheses with one future, only the best is worth a place.
        _, distinct = np.unique(now_done @ hashes[0] + hashes[1, now_last], return_index=True)
        kept = np.resize(np.sort(distinct), _BEAM)
        scores = (closings[lengths, parents, classes] + so_far[end, classes])[kept]
        last[end] = now_last[kept]
        done[end] = now_done[kept]
        back[end] = np.c_[classes, starts, parents][kept]

    found = np.zeros(seconds, int)
    best = (scores + grammar.next_steps(last[seconds], done[seconds])[:, 0]).argmax()
    while seconds:
        kind, start, best = back[seconds, best]
        found[start:seconds] = kind
        seconds = start
    return found
