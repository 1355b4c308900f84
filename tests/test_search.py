from itertools import permutations
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scriptgraph.paths import done_matrix
from scriptgraph.prediction.bart.negatives import corrupt, curriculum, negative
from scriptgraph.prediction.markov import fit_markov, neighbours, tabulate
from scriptgraph.prediction.scorers import normalised
from scriptgraph.prediction.search import STEPS_AT_ONCE, predict, sample_paths, without_conflicts
from scriptgraph.records import PathSet

SIZE = 5
routes = st.lists(st.integers(0, SIZE - 1), min_size=1, unique=True).map(tuple)


def markov(paths, params):
    task = PathSet("Task", tuple("abcde"), tuple(paths))
    return fit_markov([task], [], params.train.markov).scorer(task)


@given(st.lists(routes, min_size=1, max_size=6), routes)
def test_predictions_use_each_unused_step_once(params, paths, prefix):
    (answer,) = predict(markov(paths, params), [prefix], 4)
    assert sorted(prefix + answer.next) == list(range(SIZE))
    assert len(set(answer.completion) & set(answer.next)) == len(answer.completion)
    assert sum(answer.probabilities) + answer.finished == pytest.approx(1)


def test_markov_remembers_more_than_the_last_step(params):
    first, second = predict(markov([(0, 2, 3), (1, 2, 4)] * 10, params), [(0, 2), (1, 2)], 4)
    assert (first.completion, second.completion) == ((3,), (4,))


def test_neighbours_vote_for_their_first_later_step_that_is_not_done():
    votes = neighbours(*tabulate(SIZE, [(0, 1, 2, 3), (4,)], [1, 1]))([(), (2, 0, 1), (4,)])
    assert votes[1:].argmax(axis=1).tolist() == [3, SIZE]
    assert votes[0, 0] == pytest.approx(votes[0, 4])


def test_samples_follow_the_models_probabilities(params):
    scorer = markov([(0, 1)] * 30 + [(1, 0)] * 10, params)
    first = np.bincount([path[0] for path in sample_paths(scorer, 400).elements()], minlength=SIZE) / 400
    chances = np.exp(scorer([()])[0, :SIZE])
    np.testing.assert_allclose(first, chances / chances.sum(), atol=1 / 400)


def test_long_paths_are_drawn_in_groups_and_none_is_lost():
    size, asked = 150, []

    def scorer(prefixes):
        asked.append(len(prefixes))
        scores = np.where(done_matrix(prefixes, size), -np.inf, 0.0)
        scores[[len(prefix) < size for prefix in prefixes], -1] = -np.inf
        return normalised(scores)

    drawn = sample_paths(scorer, 400)
    assert drawn.total() == 400 and all(sorted(path) == list(range(size)) for path in drawn)
    assert max(asked[10:]) * size <= 2 * STEPS_AT_ONCE < 400 * size


def test_no_path_holds_two_steps_in_conflict(params):
    task = PathSet("Task", tuple("abcde"), conflicts=((0, 2),))
    drawn = sample_paths(without_conflicts(markov([(0, 1, 2), (2, 1, 0)], params), task), 200)
    assert drawn.total() == 200
    assert not any({0, 2} <= set(path) for path in drawn)


@given(st.lists(routes, min_size=1, max_size=30), st.integers(0, 49), st.randoms(use_true_random=False))
def test_no_negative_is_an_observed_path(paths, epoch, random):
    assert negative(paths[0], SIZE, set(paths), curriculum(epoch, 50), random) not in paths


def test_there_is_no_negative_when_every_order_was_seen():
    assert negative((0, 1, 2), 3, set(permutations(range(3))), (1, 0, 0), Random(0)) is None


def test_the_three_kinds_of_negative():
    made = {
        kind: {corrupt((0, 1, 2), 4, kind, Random(seed)) for seed in range(300)}
        for kind in ("resample", "shuffle", "cut and swap")
    }
    assert made["resample"] == set(permutations(range(4), 3))
    assert made["shuffle"] == set(permutations(range(3)))
    assert made["cut and swap"] == {(1, 2, 0), (2, 0, 1)}


@pytest.mark.parametrize("epochs", [3, 11, 51])
def test_the_curriculum_goes_from_easy_to_hard_in_any_number_of_epochs(epochs):
    assert [curriculum(epoch, epochs) for epoch in (0, epochs // 2, epochs - 1)] == [(1, 0, 0), (0, 1, 0), (0, 0, 1)]
