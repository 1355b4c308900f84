"""`bart-paper` with BART-base to its last epoch, beside the default. Arguments: CrossTask's tasks (Make a Latte)."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.accuracy import score_model, with_intervals
from benchmarks.baselines import Linear
from benchmarks.common import paths, seconds, show
from benchmarks.plain import load_network
from scriptgraph.params import load_params
from scriptgraph.prediction.bart.scorer import Bart
from scriptgraph.prediction.model_folder import read_model
from scriptgraph.prediction.scorers import PathModel, choices, mean_loss
from scriptgraph.prediction.training import fit


def main(folder: Path, names: list[str]) -> None:
    training, test = ([task for task in paths(f"crosstask.{part}") if task.task in names] for part in ("train", "test"))
    defaults = load_params()
    rows = {}

    def add(name: str, model: PathModel, **more: float) -> None:
        rows[name] = with_intervals(score_model(model, test, defaults.predict.beams)) | more

    add("the list", Linear())
    untrained = Bart(load_network("bart-paper"))
    add("control: bart-paper, untrained", untrained, loss=mean_loss(choices(untrained, test)))
    for name in ("markov", "bart", "bart-paper"):
        took = seconds(fit, training, [], load_params(None, {"train.model": name}).train, folder / name)
        model = read_model(folder / name)
        add(name, model, loss=mean_loss(choices(model, test)), seconds=took)
        show(f"{sum(len(task.paths) for task in training)} training paths, so far", rows)
    show("bart-paper's epochs", {row["epoch"]: row for row in model.manifest.history})


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch), sys.argv[1:] or ["Make a Latte"])
