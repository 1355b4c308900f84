"""Scoring path models on held-out paths, with bootstrap intervals."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.common import WORK
from scriptgraph.evaluation.accuracy import Scores, cases, score_case
from scriptgraph.prediction.model_folder import FittedModel
from scriptgraph.prediction.scorers import PathModel, Scorer
from scriptgraph.prediction.search import predict
from scriptgraph.records import PathSet
from scriptgraph.storage.cache import Cache
from scriptgraph.storage.versions import result_key

Rows = dict[str, list[Scores]]  # for each model, the scores of each case


def score_task(scorer: Scorer, task: PathSet, beams: int, length: int | None = None) -> Iterator[Scores]:
    rests = {prefix: ways for prefix, ways in cases(task.paths).items() if length in (None, len(prefix))}
    for ways, answer in zip(rests.values(), predict(scorer, list(rests), beams)):
        yield score_case(answer.next, answer.completion, ways)


def score_model(model: PathModel, test: Sequence[PathSet], beams: int) -> list[Scores]:
    return [row for task in test for row in score_task(model.scorer(replace(task, paths=())), task, beams)]


def score_parts(name: str, model: FittedModel, test: Sequence[PathSet], beams: int) -> Rows:
    """The network alone, and mixed with `markov`."""
    alone = []
    together = []
    assert model.bart
    for task in test:
        bart = model.bart.scorer(model.tasks[task.task])
        alone += score_task(bart, task, beams)
        together += score_task(model.markov.scorer(task, bart, model.manifest.bart_weight), task, beams)
    return {name: alone, f"{name} + markov": together}


def remembered(work: Callable[..., Rows], *arguments: object) -> Rows:
    """Rows take minutes each, so a stopped run keeps those that it finished."""
    key = result_key("path model", work.__name__, arguments)
    return Cache(WORK / "cache").remember(key, dict, work, *arguments)


def with_intervals(rows: list[Scores]) -> dict[str, str]:
    """Each mean, and half the width of its 95% interval from 1,000 resamplings of the cases."""
    table = pd.DataFrame(rows)
    draws = np.random.default_rng(0).multinomial(len(table), np.full(len(table), 1 / len(table)), 1000)
    low, high = np.percentile(draws @ table.to_numpy() / len(table), [2.5, 97.5], axis=0)
    return {name: f"{table[name].mean():.3f}±{reach:.3f}" for name, reach in zip(table, (high - low) / 2)}
