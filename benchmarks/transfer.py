"""Accuracy on tasks left out of training, given 0, 5 and 20 paths of their own. `bart` adds its rows for a third."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from benchmarks.accuracy import Rows, score_model, score_task, with_intervals
from benchmarks.baselines import Linear
from benchmarks.common import paths, show
from scriptgraph.params import TrainParams, load_params
from scriptgraph.prediction.bart.network import Network
from scriptgraph.prediction.bart.scorer import Bart
from scriptgraph.prediction.markov import fit_markov
from scriptgraph.prediction.model_folder import NETWORK
from scriptgraph.prediction.scorers import PathModel
from scriptgraph.prediction.training import UNFITTED_WEIGHT, finetune, pretrain
from scriptgraph.records import PathSet


def _tuned(own: Sequence[PathSet], params: TrainParams, folder: Path) -> tuple[PathModel, float]:
    """The network that the other tasks trained, tuned on these paths if there are any, and its weight in a mixture."""
    if not any(task.paths for task in own):
        return Bart(Network(folder / "others" / NETWORK, params.bart)), UNFITTED_WEIGHT
    manifest = finetune(own, [], params, folder / "others", folder / "tuned", folder)
    return Bart(Network(folder / "tuned" / NETWORK, params.bart)), manifest.bart_weight


def _rows(third: int, folder: Path, with_bart: bool) -> Rows:
    params = load_params()
    training = paths("crosstask.train")
    left_out = training[third::3]
    beams = params.predict.beams
    others = [task for task in training if task not in left_out]
    test = [task for task in paths("crosstask.test") if task.task in {one.task for one in left_out}]
    unlisted = [replace(task, linear=()) for task in test]
    shuffled = [replace(task, linear=(tuple(Random(0).sample(task.linear[0], len(task.linear[0]))),)) for task in test]
    if with_bart:
        pretrain(others, params.train, folder / "others", folder)
    rows = {"the list alone": score_model(Linear(), test, beams)}
    for count in (0, 5, 20):
        own = [replace(task, paths=task.paths[:count]) for task in left_out]
        markov = fit_markov([*others, *own], [], params.train.markov)
        for name, tasks in (("with the list", test), ("without", unlisted), ("with a shuffled list", shuffled)):
            rows[f"{count}: markov {name}"] = score_model(markov, tasks, beams)
        if with_bart:
            bart, weight = _tuned(own, params.train, folder)
            rows[f"{count}: BART alone"] = score_model(bart, test, beams)
            for name, tasks in (("with the list", test), ("without", unlisted)):
                rows[f"{count}: BART + markov {name}"] = [
                    row
                    for task in tasks
                    for row in score_task(markov.scorer(task, bart.scorer(task), weight), task, beams)
                ]
    return rows


def main(folder: Path, with_bart: bool) -> None:
    first, second, last = (_rows(third, folder, with_bart and third == 0) for third in range(3))
    show("The first third of the tasks", {name: with_intervals(scores) for name, scores in first.items()})
    show("Each third in turn", {name: with_intervals(first[name] + second[name] + last[name]) for name in second})


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch), "bart" in sys.argv[1:])
