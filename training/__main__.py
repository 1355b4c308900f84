"""`python -m training` fits every weight that the package ships.

Arguments choose among its parts, each of which rests on those before it: `skim`, `reader`, `calibration`, `heads` and
`writer`. The reader's training goes on from its last checkpoint, and the other parts find their readings cached.
"""

import sys
from functools import cache

from benchmarks import labels
from benchmarks.narrated import all_crosstask_cases, recipe_cases, said_cases
from scriptgraph.networks.heads import FILE, Weights, shipped_weights
from scriptgraph.reader.trained import CALIBRATION
from scriptgraph.storage.disk import write_json
from training.calibration import calibrate
from training.examples import Drill, fit_skim
from training.fit_aligner import fit_heard, fit_places, read_quotes
from training.fit_reader import fit_reader
from training.fit_writer import fit_writer
from training.lessons import all_lessons


@cache
def _drills() -> list[Drill]:
    return [Drill(lesson) for lesson in all_lessons()]


def _ship(weights: Weights) -> None:
    write_json(FILE, weights)
    shipped_weights.cache_clear()


def skim() -> None:
    _ship(shipped_weights().model_copy(update={"skim": fit_skim(_drills())}))


def reader() -> None:
    fit_reader(_drills(), shipped_weights().skim)


def calibration() -> None:
    write_json(CALIBRATION, calibrate())


def heads() -> None:
    weights = fit_places([*all_crosstask_cases(), *recipe_cases()], shipped_weights())
    weights.heard = fit_heard([quotes for case in said_cases() for quotes in read_quotes(case, weights)])
    of_labels = labels.fit(range(len(labels.matched_tasks())))
    weights.label_step = of_labels.label_step
    weights.label_sure = of_labels.label_sure
    _ship(weights)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (skim, reader, calibration, heads)} | {"writer": fit_writer}
    for name in sys.argv[1:] or parts:
        parts[name]()
