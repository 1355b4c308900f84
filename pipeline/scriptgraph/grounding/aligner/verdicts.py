"""From where a video's steps may be to what is claimed of them: heard, denied or inferred, each with a time."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import expit

from scriptgraph.arrays import with_neighbours
from scriptgraph.grounding.aligner.emissions import Emissions, excess_log_odds
from scriptgraph.grounding.aligner.order import ranked
from scriptgraph.grounding.aligner.posterior import Posterior, moment_features, peaks
from scriptgraph.networks.heads import Features, Weights, linear
from scriptgraph.params import NarrationParams
from scriptgraph.reader.passages import quote
from scriptgraph.records import Denial, Mention
from scriptgraph.text.clauses import shown_quote

_MIN_SECONDS_TO_A_REPEAT = 30
_CANDIDATES_A_STEP = 3
_MIN_SHARE_OF_READER = 0.7  # of its chance, which a paraphrase keeps however little the skim makes of it
_MIN_CANDIDATE_CHANCE = 0.03
_NEAR_SHARE = 0.2  # of the chance at a step's likeliest place, from which another place is as good


def _best_passages(order: Sequence[int], chances: np.ndarray) -> list[int]:
    """A passage for each step, in that order, with the greatest total."""
    best_so_far = np.zeros(len(chances))
    totals = []
    for step in order:
        totals.append(best_so_far + chances[:, step])
        best_so_far = np.maximum.accumulate(totals[-1])
    passages = [len(chances) - 1]
    for total in reversed(totals):
        passages.append(int(total[: passages[-1] + 1].argmax()))
    return passages[:0:-1]


def _repeats(first: dict[int, int], says: np.ndarray, time: np.ndarray, least: float) -> Iterator[tuple[int, int]]:
    latest = dict(first)
    for at in np.flatnonzero(says.max(axis=1) >= least).tolist():
        step = int(says[at].argmax())
        if step in latest and time[at] > time[latest[step]] + _MIN_SECONDS_TO_A_REPEAT:
            yield step, at
            latest[step] = at


def find_denials(emissions: Emissions, params: NarrationParams) -> list[Denial]:
    """Each step's surest denial, if it has one."""
    passages = emissions.speech.passages
    denies = emissions.reading.verdicts.denies
    texts = [passage.text for passage in passages]
    found = (
        Denial(step, passages[at].start, passages[at].end, round(float(denies[at, step]), 3), quote(texts, at))
        for step, at in enumerate(denies.argmax(axis=0).tolist())
        if denies[at, step] >= params.denied
    )
    return sorted(found, key=lambda one: one.start)


def find_mentions(
    emissions: Emissions, posterior: Posterior, weights: Weights, params: NarrationParams
) -> tuple[list[Mention], list[Mention]]:
    """Those that are claimed, and the candidates."""
    reading = emissions.reading
    passages = emissions.speech.passages
    every = np.arange(len(posterior.done))
    under_way = expit(linear(weights.moment, moment_features(emissions, posterior)))
    near = peaks(emissions, posterior)
    said = heard_chances(emissions, posterior, weights)
    denied = reading.verdicts.denies.max(axis=0)

    # A step that is denied is never inferred, and is heard only in words that are surer than the denial.
    objection = np.where(denied >= params.denied, denied, 0)
    spoken = (said.max(axis=0) >= params.heard) & (said.max(axis=0) > objection)
    expected = (posterior.done >= params.presence) & (under_way[near.argmax(axis=0), every] >= params.min_score)
    steps = np.flatnonzero(spoken | (expected & (objection == 0)))

    # The order that gets most pairs right. Taking each step's best passage alone gets many more wrong.
    where = posterior.where[:, steps]
    order = steps[ranked((where.cumsum(axis=0) - where / 2).T @ where)].tolist()
    places = dict(zip(order, _best_passages(order, near)))
    heard = {step: int(said[:, step].argmax()) for step in order if spoken[step]}
    texts = [passage.text for passage in passages]

    def mention(step: int, at: int, chances: np.ndarray, is_heard: bool = True) -> Mention:
        score, chance = (round(float(values[at, step]), 3) for values in (under_way, chances))
        words = shown_quote(texts, at) if is_heard else ""
        return Mention(step, passages[at].start, passages[at].end, score, words, is_heard, chance)

    found = [mention(step, at, said, step in heard) for step, at in (places | heard).items()]
    # A step is located once, so a repeat has to stand on its words.
    again = _repeats(heard, reading.verdicts.says, emissions.time, (1 + params.heard) / 2)
    found += [mention(step, at, reading.verdicts.says) for step, at in again]
    best = np.argsort(-said, axis=0, kind="stable")[:_CANDIDATES_A_STEP].T.tolist()
    candidates = [
        mention(step, at, said)
        for step, own in enumerate(best)
        for at in own
        if said[at, step] >= _MIN_CANDIDATE_CHANCE
    ]
    return sorted(found, key=lambda one: one.start), candidates


def heard_features(emissions: Emissions, posterior: Posterior) -> Features:
    """Each broadcasts to [N, K].

    What other videos say for a step counts through its place. As terms of their own, they did worse on left-out tasks.
    """
    return {
        "bias": np.ones(1),
        "says": excess_log_odds(emissions.reading.verdicts.says),
        "words": emissions.by_words,
        "place": np.log(with_neighbours(posterior.where) + 0.02),
    }


def heard_chances(emissions: Emissions, posterior: Posterior, weights: Weights) -> np.ndarray:
    """[N, K]: zero where the reader has not read, or takes the words rather for a denial."""
    verdicts = emissions.reading.verdicts
    if verdicts.is_final:
        return verdicts.says
    weighed = expit(linear(weights.heard, heard_features(emissions, posterior)))
    chances = np.maximum(weighed, _MIN_SHARE_OF_READER * verdicts.says) * (verdicts.says > verdicts.denies)
    # Words that are far from where their step is done are mostly a preview or a recap.
    near = peaks(emissions, posterior)
    return chances * np.sqrt(np.minimum(near / near.max(axis=0) / _NEAR_SHARE, 1))
