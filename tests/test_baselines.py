"""The trained baselines of Table 1."""

import numpy as np
import pytest

from benchmarks.direct import Direct
from scriptgraph.core.records import PathSet

TASK = PathSet("Make Tea", ("boil water", "add tea", "pour milk"), ((0, 1, 2), (1, 0)))


@pytest.mark.parametrize("next_only", [True, False])
def test_direct_baselines_train_on_a_path_that_takes_every_step(small_bart, params, next_only):
    recipe = params.train.bart.model_copy(update={"checkpoint": str(small_bart)})
    scores = Direct([TASK], recipe, next_only).scorer(TASK, 1)([(0,), (1, 0)])
    assert np.isfinite(scores).tolist() == [[False, True, True, True], [False, False, True, True]]
