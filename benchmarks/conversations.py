"""The tracker's reactions to synthetic remarks on tasks that nothing was fitted on.

Each remark meets the state that its conversation should have reached. A reaction is right if it changes just the steps
that it should, and takes the question for what it is. To ask is not right, and not a wrong mark either.
Given the name of a training file, it fits without that file and scores it, which is how the settings were chosen.
"""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random
from statistics import fmean, median

import numpy as np
import torch

from benchmarks.common import seconds, show
from scriptgraph.reader.remarks import ORDINALS, meaning_by
from scriptgraph.tracker.tracker import Heard
from training.conversations import HELD_OUT, Turn, read_turns, training_files
from training.fit_remarks import fit_remarks, reading_of

_CHANGES = {"undo": "undone", "skip": "skipped", "choose": "chosen"} | dict.fromkeys(
    ("done", "all", "yes", *ORDINALS), "done"
)


def judged(turn: Turn, heard: Heard) -> dict[str, bool]:
    ours = {(kind, step.id) for kind in set(_CHANGES.values()) for step in getattr(heard, kind)}
    ours -= {("undone", step.id) for step in heard.skipped}
    true = {(_CHANGES[turn.act], step) for step in turn.steps if turn.act in _CHANGES}
    if turn.act == "choose":  # any step of the method will do
        method = turn.rules.rivals[turn.steps[0]]
        ours = {
            (kind, turn.steps[0] if kind == "chosen" and (turn.rules.rivals[step] == method).all() else step)
            for kind, step in ours
        }
    is_of_the_step = all(turn.rules.graph.steps[step].text in heard.reply for step in turn.about[:1] if turn.named)
    is_answered = heard.question == turn.question and (is_of_the_step or turn.question == "other")
    return {
        "right": ours == true and is_answered and not heard.unsure,
        "marks_wrongly": any(kind != "chosen" for kind, _ in ours - true),
        "asks": bool(heard.unsure),
    }


def scored(turns: Sequence[Turn], react: Callable[[Turn], Heard]) -> dict[str, float]:
    rows = [judged(turn, react(turn)) for turn in turns]
    return {"remarks": len(rows), **{name: fmean(row[name] for row in rows) for name in rows[0]}}


def fitted_without(file: Path) -> Callable[[Turn], Heard]:
    network, heads = fit_remarks([other for other in training_files() if other != file])

    def react(turn: Turn) -> Heard:
        situation = (tracker := turn.tracker())._situation()
        reading = reading_of(turn.words, tuple(step.text for step in turn.rules.graph.steps))
        manner = network(torch.tensor([reading.tokens]))[0].detach().numpy()
        return tracker._react(meaning_by(heads, manner, reading, situation), situation)

    return react


def fold(name: str) -> None:
    file = HELD_OUT.with_stem(name)
    show("Left out", {name: scored(read_turns(file), fitted_without(file))})


def held_out() -> None:
    turns = read_turns(HELD_OUT)
    random = Random(0)
    heard = {id(turn): turn.tracker().hear(turn.words) for turn in turns}
    rows = {"every remark": scored(turns, lambda turn: heard[id(turn)])}
    for act in dict.fromkeys(turn.act for turn in turns):
        rows[act] = scored([turn for turn in turns if turn.act == act], lambda turn: heard[id(turn)])
    rows["control: nothing is heard"] = scored(turns, lambda _: Heard())
    rows["control: another remark"] = scored(turns, lambda turn: turn.tracker().hear(random.choice(turns).words))
    took = [1000 * seconds(turn.tracker().hear, f"{turn.words} ") for turn in turns]
    show("Held-out tasks", rows)
    show("Milliseconds", {"a warm reply": {"median": median(took), "99th percentile": np.percentile(took, 99)}})


if __name__ == "__main__":
    fold(sys.argv[1]) if sys.argv[1:] else held_out()
