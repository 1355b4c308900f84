"""The order of a task's steps. The list's order is a hypothesis, which the videos can overturn pair by pair."""

import numpy as np
from more_itertools import chunked
from scipy.special import betaln, expit, log_softmax, logit

from scriptgraph.grounding.aligner.statistics import GAPS, SAME, Statistics, by_gap

_CHANCE_IN_ORDER = 0.7  # that a list is in order, before any video is heard
# Beta priors on the share of videos that follow the list in a pair
_BETA_IF_RIGHT = (4.0, 1.0)
_BETA_IF_FREE = (1.0, 1.0)
_MAX_EFFECTIVE_VIDEOS = 10  # videos
_PRIOR_VIDEOS = 20  # that the gaps start from
_FACTORS_A_PRODUCT = 32  # factors of a millionth or more, which share one logarithm
_STRAY_CHANCE = 0.15  # the chance that a step of an orderly video is out of its place


def weigh_list(listed: np.ndarray, before: np.ndarray) -> np.ndarray:
    """[K, K]: the list's order, scaled by the chance that it is right. `before` counts videos aligned without it.

    In each pair, `kept` videos follow the list and `broken` do not. Either the list is right, and that share is
    `_BETA_IF_RIGHT`, or it says nothing, and the share is `_BETA_IF_FREE`. The odds between the two come from the
    pair's own counts, starting from how well the list holds in all pairs.
    """
    # Videos of one task mislead the aligner in the same ways, so many of them are worth little more than some.
    before = before / (1 + (before + before.T) / _MAX_EFFECTIVE_VIDEOS)
    kept = np.where(listed < 0, before.T, before)
    broken = np.where(listed < 0, before, before.T)
    right, free = (betaln(a + kept, b + broken) - betaln(a, b) for a, b in (_BETA_IF_RIGHT, _BETA_IF_FREE))
    whole = (right - free)[listed > 0].sum() * 2 / len(listed)  # K steps are about K facts, not K² / 2
    return listed * expit(logit(_CHANCE_IN_ORDER) + np.minimum(whole, 1) + right - free)


def usual_order(order_prior: np.ndarray, others: Statistics) -> np.ndarray:
    """[K, K]: the chance that the row's step comes first in one more video."""
    before = others.before / (1 + (others.before + others.before.T) / _MAX_EFFECTIVE_VIDEOS)
    first = before + 0.5 + _MAX_EFFECTIVE_VIDEOS * np.maximum(order_prior, 0)
    return first / (first + first.T)


def in_pairs(time: np.ndarray, responsibilities: np.ndarray, order_prior: np.ndarray, others: Statistics) -> np.ndarray:
    """[N, K]: how well each step fits at each passage, by its gaps to where the other steps seem to be."""
    chance = others.gaps_by_chance / (others.done[:, None] + 1e-9)
    chance = (chance[:, :, None] + chance.T[None, ::-1]) / 2
    expected = 1 + 0.9 * order_prior[:, None] * np.sign(np.arange(len(GAPS) - 1) - SAME)[:, None]
    seen = others.gaps / (chance + 1e-6)
    odds = (seen + _PRIOR_VIDEOS * expected) / (others.gaps.sum(axis=1, keepdims=True) + _PRIOR_VIDEOS)
    odds[:, SAME] = 1
    done = responsibilities.sum(axis=0)
    around = by_gap(time, responsibilities)
    scores = np.zeros_like(responsibilities)
    # by the other step: [N, G] and [G, K]
    around = around.transpose(2, 0, 1).copy()
    odds = odds.T.copy()
    for some in chunked(range(len(order_prior)), _FACTORS_A_PRODUCT):
        product = np.ones_like(scores)
        for other in some:
            fit = around[other] @ odds[other] + (max(1 - done[other], 0) + 1e-6)
            fit[:, other] = 1
            product *= fit
        scores += np.log(product)
    return scores / max(done.sum(), 5)  # the pairs are far from independent, so they are averaged


def ranked(before: np.ndarray) -> list[int]:
    """An order that gets most pairs right, given the chance [K, K] that the row's step comes first."""
    order = np.argsort(before.sum(axis=0).round(6), kind="stable").tolist()
    for _ in order:
        swapped = False
        for place in range(len(order) - 1):
            a, b = order[place : place + 2]
            if before[b, a] > before[a, b] + 1e-6:
                order[place : place + 2] = (b, a)
                swapped = True
        if not swapped:
            break
    return order


def _forward(odds: np.ndarray, stray: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The forward algorithm, for S sweeps at once over `odds` [K, S, N] and `stray` [K, S].

    For each step in order: the weight [S, K, N] of all ways to place the earlier steps no later than each passage, the
    weight [S, K, N] of those whose last step in order is at that passage, and a log scale [S, K + 1].
    """
    size, sweeps, count = odds.shape
    last = np.zeros((size + 1, sweeps, count))
    totals = np.ones((size + 1, sweeps, 1))
    last[0, :, 0] = 1
    stray = stray[:, :, None]
    in_place = (1 - stray) * odds
    for step in range(size):
        onward = stray[step] * last[step] + in_place[step] * last[step].cumsum(axis=1)
        totals[step + 1] = onward.sum(axis=1, keepdims=True)
        last[step + 1] = onward / totals[step + 1]
    last = last[:-1].swapaxes(0, 1)
    return last.cumsum(axis=2), last, np.log(totals[:, :, 0]).cumsum(axis=0).T


def in_sequence(where: np.ndarray, done: np.ndarray, order: list[int]) -> np.ndarray:
    """[N, K]: the odds of each step at each passage, given the other steps' evidence `where` [N, K].

    Either the video is orderly, and has all but its stray steps in this order, or its steps lie anywhere:

        odds(n, k) = trust * Z(others | k at n, orderly) / Z(no evidence | orderly) + (1 - trust)

    Z sums over all placements, by a forward and a backward sweep. A wrong order makes it small, and so has no say.
    """
    count, size = where.shape
    stray = 1 - (1 - _STRAY_CHANCE) * done[order]
    # m steps fall in one given order by a chance of 1 / m!, so each step in order is worth about m / e.
    worth = max((1 - stray).sum() / np.e, 1)
    odds = where.T[order] * worth
    sweeps = odds, odds[::-1, ::-1], np.full_like(odds, worth / count)  # forward, backward, and without evidence
    (placed, to_come, _), (last, _, _), (scales, scales_back, unguided) = _forward(
        np.stack(sweeps, axis=1), np.stack([stray, stray[::-1], stray], axis=1)
    )
    to_come = to_come[::-1, ::-1]
    by_chance = unguided[-1]
    in_place = (1 - stray[:, None]) * worth * placed * to_come
    anywhere = stray[:, None] * (last * to_come).sum(axis=1, keepdims=True)
    orderly = np.log(in_place + anywhere + 1e-300) + (scales[:-1] + scales_back[-2::-1] - by_chance)[:, None]
    log_odds = np.empty((count, size))
    log_odds[:, order] = np.logaddexp(np.log(_CHANCE_IN_ORDER) + orderly, np.log(1 - _CHANCE_IN_ORDER)).T
    return log_softmax(log_odds, axis=0) + np.log(count)
