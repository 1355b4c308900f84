"""Which step comes next, and for how long: the procedure as a soft grammar.

Class 0 is the background. As the step before, it stands for the start, and as the step after, for the end.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax, softmax

from scriptgraph.prediction.log_linear import Examples, fit_log_linear

Run = tuple[int, int, int]  # a class, its first second, and the second after its last

_SURPRISE = 0.02  # the chance of a next step that follows no rule, so that any order can still be found
_MIN_SPREAD = 0.3  # of a duration's logarithm
_MAX_SECONDS = 400  # of one run; what lasts longer is several runs
# The standard deviations of the weights' priors
_LAST_SPREAD = 2.0  # for the last step
_DONE_SPREAD = 0.7  # for a step that is done
_RULE_SPREAD = 3.0  # for a repeat, and for the plan's order


class Grammar(NamedTuple):
    after_last: np.ndarray  # [C, C]: logits of the next step, by the last one
    after_done: np.ndarray  # [C, C]: what each step that is done adds to them
    durations: np.ndarray  # [seconds, C]: log chances of lasting 1, 2, ... seconds
    pause: np.ndarray  # the chance of background before a step, or before the end

    def next_steps(self, last: np.ndarray, done: np.ndarray) -> np.ndarray:
        """[B, C] log chances, given B last steps and [B, C] sets of done ones."""
        chances = softmax(self.after_last[last] + done @ self.after_done, axis=1)
        return np.log((1 - _SURPRISE) * chances + _SURPRISE / len(self.after_last))


def _durations(runs: np.ndarray, size: int) -> np.ndarray:
    """Log-normal, with each class drawn a little towards all the others."""
    lengths = np.log(runs[:, 2] - runs[:, 1])
    weights = np.eye(size)[runs[:, 0]] + 0.5 / len(runs)
    weights /= weights.sum(axis=0)
    means = lengths @ weights
    variances = (weights * (lengths[:, None] - means) ** 2).sum(axis=0) + _MIN_SPREAD**2
    seconds = np.log(np.arange(1, min(1.5 * np.exp(lengths.max()), _MAX_SECONDS) + 1))[:, None]
    return log_softmax(-((seconds - means) ** 2) / variances / 2 - seconds, axis=0)


def fit_grammar(videos: Sequence[Sequence[Run]], before: np.ndarray) -> Grammar:
    """A logistic model of the next step. It learns from the videos how strictly they keep to the plan.

    Args:
        videos: The runs of each video.
        before: [C, C], 1 where the plan puts the row's step before the column's.
    """
    size = len(before)
    one_hot = np.eye(size)
    paths = [one_hot[[0, *(step for step, _, _ in runs if step), 0]] for runs in videos]
    last = np.concatenate([path[:-1] for path in paths])
    done = np.concatenate([np.maximum.accumulate(path[:-1]) for path in paths])  # class 0, always done, is the bias
    chosen = np.concatenate([path[1:] for path in paths])

    # Two rules hold for all steps alike: a step is repeated, or so many of its pairs in the plan would be broken.
    broken = before.T - before
    broken[0] = before.sum(axis=0)
    rules = _RULE_SPREAD * np.stack([one_hot, broken])

    examples = Examples(np.dstack(done @ rules), np.c_[_LAST_SPREAD * last, _DONE_SPREAD * done], chosen)
    of_rules, own = np.split(fit_log_linear([examples], np.zeros(2 + 2 * size**2)), [2])
    of_last, of_done = own.reshape(2, size, size)
    after_done = _DONE_SPREAD * of_done + np.tensordot(of_rules, rules, 1)
    runs = np.concatenate(videos)
    pause = (np.sum(runs[:, 0] == 0) + 1) / (len(chosen) + 2)
    return Grammar(_LAST_SPREAD * of_last, after_done, _durations(runs, size), pause)
