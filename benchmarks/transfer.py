"""Accuracy on tasks left out of training (every third), given 0, 5 and 20 paths of their own."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.accuracy import score_model, score_parts, with_intervals
from benchmarks.common import paths, show
from scriptgraph.core.config import load_params
from scriptgraph.models.bart.network import Network
from scriptgraph.models.bart.scoring import Bart
from scriptgraph.models.fitted import NETWORK, read_model
from scriptgraph.models.fitting import finetune, pretrain
from scriptgraph.models.markov import fit_markov


def main(folder: Path) -> None:
    params, training = load_params(), paths("crosstask.train")
    left_out, beams = training[::3], params.predict.beams
    test = [task for task in paths("crosstask.test") if task.task in {one.task for one in left_out}]
    pretrain([task for task in training if task not in left_out], params.train, folder / "others", folder)
    rows = {}
    for count in (0, 5, 20):
        own = [replace(task, paths=task.paths[:count]) for task in left_out]
        rows[f"{count}: markov"] = score_model(fit_markov(own, [], params.train.markov), test, beams)
        if count:
            finetune(own, [], params.train, folder / "others", folder / str(count), folder)
            rows |= score_parts(f"{count}: BART", read_model(folder / str(count)), test, beams)
        else:
            rows["0: BART"] = score_model(Bart(Network(folder / "others" / NETWORK, params.train.bart)), test, beams)
    show(f"Transfer to {len(test)} unseen tasks", {name: with_intervals(scores) for name, scores in rows.items()})


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
