"""The trained baselines of Table 1, and the benchmark that compares each network with its plain library."""

import sys
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.common import ROOT, run
from benchmarks.direct import Direct
from scriptgraph.prediction.markov import fit_markov
from scriptgraph.records import PathSet

TASK = PathSet("Make Tea", ("boil water", "add tea", "pour milk"), ((0, 1, 2), (1, 0)))


@pytest.mark.parametrize("next_only", [True, False])
def test_direct_baselines_train_on_a_path_that_takes_every_step(small_bart, params, next_only):
    recipe = params.train.bart.model_copy(update={"checkpoint": str(small_bart)})
    scores = Direct([TASK], recipe, next_only).scorer(TASK, 1)([(0,), (1, 0)])
    assert np.isfinite(scores).tolist() == [[False, True, True, True], [False, False, True, True]]


def test_a_task_without_paths_follows_its_list_and_its_own_paths_overrule_it(params):
    task = PathSet("Task", tuple("abcd"), linear=((2, 0, 3, 1),))
    firsts = []
    for paths in ((), ((1, 3, 0, 2),) * 10):
        scores = fit_markov([replace(task, paths=paths)], [], params.train.markov).scorer(task)([(), (2, 0, 3)])
        assert np.exp(scores).sum(axis=1) == pytest.approx(1)
        firsts.append(scores[0].argmax())
    assert firsts == [2, 1]


@pytest.mark.slow
def test_every_row_of_the_gpu_benchmark_runs_at_a_tiny_size():
    table = run(sys.executable, "-m", "benchmarks.gpu", "tiny", cwd=ROOT)
    assert all(row in table for row in ("An epoch", "beams", "Embedding", "Reading", "Writing", "frames"))


def test_a_list_that_the_first_paths_contradict_has_no_say(params):
    task = PathSet("Task", tuple("abcdef"), ((5, 4, 3, 2, 1, 0), (5, 3, 4, 1, 0)))
    model, prefixes = fit_markov([task], [], params.train.markov), [(), (5,), (5, 4, 3)]
    unlisted, wrong, right = (
        np.exp(model.scorer(replace(task, linear=linear))(prefixes))
        for linear in ((), (tuple(range(6)),), ((5, 4, 3, 2, 1, 0),))
    )
    assert wrong == pytest.approx(unlisted, abs=0.02)
    assert right[1, 4] > unlisted[1, 4] + 0.1
