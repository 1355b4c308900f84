"""`python -m training` fits every weight that the package ships.

Arguments choose among its parts, each of which follows the last: `trunk`, `branches`, `calibration`, `heads`,
`discovery` and `remarks`.
"""

import sys
from functools import cache

from safetensors.numpy import save_file

from benchmarks import labels
from benchmarks.narrated import all_crosstask_cases, recipe_cases, said_cases
from scriptgraph.networks import heads as linear
from scriptgraph.reader.pairs import WEIGHTS
from scriptgraph.reader.remarks import HEADS, MANNER
from scriptgraph.reader.trained import CALIBRATION
from scriptgraph.storage.disk import write_json
from training.calibrating import calibrate
from training.conversations import training_files
from training.examples import Drill, fit_skim
from training.fit_aligner import fit_heard, fit_places, read_quotes
from training.fit_discovery import count_frames, fit_step
from training.fit_reader import fit_branch, fit_trunk
from training.fit_remarks import fit_remarks
from training.lessons import FOLDS, all_lessons, reader_without


@cache
def _drills() -> list[Drill]:
    return [Drill(lesson) for lesson in all_lessons()]


def trunk() -> None:
    skim = fit_skim([drill for drill in _drills() if drill.lesson.fold is None])
    write_json(linear.FILE, linear.shipped_weights().model_copy(update={"skim": skim}))
    linear.shipped_weights.cache_clear()
    fit_trunk(_drills(), skim)


def branches() -> None:
    for fold in (None, *range(FOLDS)):
        fit_branch(_drills(), linear.shipped_weights().skim, fold, WEIGHTS if fold is None else reader_without(fold))


def calibration() -> None:
    write_json(CALIBRATION, calibrate(_drills(), linear.shipped_weights().skim))


def heads() -> None:
    weights = fit_places([*all_crosstask_cases(), *recipe_cases()], linear.shipped_weights())
    weights.heard = fit_heard([quotes for case in said_cases() for quotes in read_quotes(case, weights)])
    of_labels = labels.fit(range(len(labels.matched_tasks())))
    weights.label_step = of_labels.label_step
    weights.label_sure = of_labels.label_sure
    write_json(linear.FILE, weights)
    linear.shipped_weights.cache_clear()


def discovery() -> None:
    weights = linear.shipped_weights()  # changed in place, since finding the actions takes the new frames
    weights.frames = count_frames()
    weights.step = fit_step()
    write_json(linear.FILE, weights)


def remarks() -> None:
    network, fitted = fit_remarks(training_files())
    network.save(MANNER)
    save_file(fitted, HEADS)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (trunk, branches, calibration, heads, discovery, remarks)}
    for name in sys.argv[1:] or parts:
        parts[name]()
