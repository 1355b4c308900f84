"""Table 1 of the paper, on our split of its paths. Arguments: the trained rows to run (all of them)."""

import logging
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.accuracy import Rows, remembered, score_model, score_parts, score_task, with_intervals
from benchmarks.baselines import Bigrams, Linear, RandomModel
from benchmarks.common import narrated_workspace, paths, show
from benchmarks.direct import Direct
from scriptgraph.evaluation.accuracy import cases, score_case
from scriptgraph.inputs.files import Skipped
from scriptgraph.inputs.pathsets import read_pathsets
from scriptgraph.params import Recipe, TrainParams, load_params
from scriptgraph.prediction.markov import fit_markov
from scriptgraph.prediction.model_folder import read_model
from scriptgraph.prediction.training import fit
from scriptgraph.records import PathSet

TRAIN = paths("crosstask.train")
TEST = paths("crosstask.test")
DEFAULTS = load_params()
# A marker means nothing until the encoder learns to tie it to the step beside it, and it learns that only from seeing
# the step under many markers. The default's large trees and few epochs show it each library in some twenty shuffles.
REBART = {
    "spelling": "marker",
    "frozen": ["embeddings"],
    "path_loss": 0,
    "paths_per_tree": 8,
    "epochs": 20,
    "patience": 20,
    "averaged_share": 0.2,
    "learning_rate": 5e-5,
    "warmup_steps": 100,
}


def bart_rows(name: str, params: TrainParams, narrated: Sequence[PathSet]) -> Rows:
    with TemporaryDirectory() as folder:
        fit(TRAIN, narrated, params, Path(folder, "model"))
        return score_parts(name, read_model(Path(folder, "model")), TEST, DEFAULTS.predict.beams)


def next_step_rows(recipe: Recipe) -> Rows:
    model = Direct(TRAIN, recipe, next_only=True)
    rows = []
    for task in TEST:
        rests = cases(task.paths)
        for (prefix, ways), scores in zip(rests.items(), model.scorer(task)(list(rests))):
            ranked = [step for step in np.argsort(-scores[:-1]).tolist() if step not in prefix]
            rows.append({name: value for name, value in score_case(ranked, (), ways).items() if "next" in name})
    return {"Direct NSP": rows}


def completion_rows(recipe: Recipe) -> Rows:
    model = Direct(TRAIN, recipe, next_only=False)
    lengths = ((task, length) for task in TEST for length in range(1, len(task.steps)))
    return {
        "Direct PSC": [
            row for task, length in lengths for row in score_task(model.scorer(task, length), task, 1, length)
        ]
    }


def narrated_paths() -> list[PathSet]:
    files = sorted((narrated_workspace("ground") / "data/paths").glob("t*.jsonl"))
    by_task: dict[str, list[PathSet]] = {}
    for task in (task for file in files for task in read_pathsets(file, Skipped())):
        by_task.setdefault(task.task, []).append(task)
    return [PathSet(name, parts[0].steps, sum((part.paths for part in parts), ())) for name, parts in by_task.items()]


def variant(name: str, pretrained: bool, **changes: object) -> Rows:
    params = load_params(None, {"train.bart": changes}).train
    return remembered(bart_rows, name, params, narrated_paths() if pretrained else [])


def counting_rows() -> Rows:
    models = {
        "Random": RandomModel(),
        "Linear (CrossTask's order)": Linear(),
        "bigram counts": Bigrams(TRAIN),
        "markov": fit_markov(TRAIN, [], DEFAULTS.train.markov),
    }
    return {
        name: score_model(model, TEST, 1 if name == "Random" else DEFAULTS.predict.beams)
        for name, model in models.items()
    }


TRAINED: dict[str, Callable[[], Rows]] = {
    "bart": partial(variant, "BART", False, path_loss=0),
    "path-loss": partial(variant, "BART, path loss", False),
    "pretrained": partial(variant, "BART, pretrained", True, path_loss=0),
    "pretrained-path-loss": partial(variant, "BART, pretrained, path loss", True),
    "rebart": partial(variant, "ReBART", False, **REBART),
    "nsp": partial(remembered, next_step_rows, DEFAULTS.train.bart),
    "psc": partial(remembered, completion_rows, DEFAULTS.train.bart),
}

if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    table: Rows = {}
    for work in [counting_rows, *(TRAINED[name] for name in sys.argv[1:] or TRAINED)]:
        table |= work()
        show("Table 1, so far", {name: with_intervals(scores) for name, scores in table.items()})
