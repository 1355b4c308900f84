"""What is heard, against the model-labelled places where narrators say or deny each step.

Arguments choose among: `left-out` and `speed`.
"""

import sys
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean

import numpy as np

from benchmarks.common import DATA, score, seconds, show, threads
from benchmarks.narrated import TOLERANCE_SECONDS, Case, read, said_cases, said_labels
from scriptgraph.grounding.given_videos import as_record
from scriptgraph.grounding.narration import ground_task
from scriptgraph.networks.heads import Weights, shipped_weights
from scriptgraph.params import load_params
from scriptgraph.reader.interface import Voice
from scriptgraph.reader.pairs import BASE, REVISION
from scriptgraph.reader.passages import quote
from scriptgraph.reader.trained import TrainedReader
from scriptgraph.records import Grounding
from scriptgraph.storage.hub import fetch
from training.fit_aligner import fit_heard, read_quotes

Ground = Callable[[Case, Weights], Sequence[Grounding]]


def together(case: Case, weights: Weights, method: str = "joint") -> Sequence[Grounding]:
    params = load_params(None, {"narration.method": method})
    return ground_task(*read(case, params), params.narration, weights=weights).videos


def alone(case: Case, weights: Weights) -> list[Grounding]:
    (steps, videos) = read(case)
    params = load_params().narration
    return [ground_task(steps, [video], params, weights=weights).videos[0] for video in videos]


def traded(case: Case, weights: Weights) -> list[Grounding]:
    """A control: each video gets the next one's mentions."""
    found = together(case, weights)
    return [replace(video, video_id=other.video_id) for video, other in zip(found, (*found[1:], found[0]))]


def _calibration_error(case: Case, found: Sequence[Grounding]) -> float:
    """How far the `chance` of a first heard mention is from the share of such that are right, over ten bins."""
    gaps = np.zeros(11)
    count = 0
    for video in found:
        for one in {one.step: one for one in reversed(video.mentions) if one.heard and one.chance}.values():
            time = (one.start + one.end) / 2
            spans = case.truth[video.video_id]
            right = any(
                step == one.step and start - TOLERANCE_SECONDS <= time <= end + TOLERANCE_SECONDS
                for step, start, end in spans
            )
            gaps[int(10 * one.chance)] += one.chance - right
            count += 1
    return float(np.abs(gaps).sum() / count) if count else np.nan


def _denials(task: str, found: Sequence[Grounding]) -> dict[str, int]:
    videos = said_labels(task)["videos"]
    denied, said = ({(name, span[0]) for name in videos for span in videos[name][kind]} for kind in ("denied", "said"))
    ours = {(video.video_id, denial.step) for video in found for denial in video.denials}
    return {"only_denied": len(denied - said), "denied": len(denied), "claimed": len(ours), "right": len(ours & denied)}


def scored(ground: Ground, weights: dict[str, Weights]) -> tuple[dict[str, float], dict[str, int]]:
    """Means over the tasks, and sums of their denials."""
    rows = []
    denials = Counter[str]()
    for case in said_cases():
        found = ground(case, weights[case.task])
        row = score("said", DATA / "said" / case.task / "truth.json", map(as_record, found))
        denials.update(_denials(case.task, found), taken_as_heard=row.pop("denied_but_heard"))
        rows.append(row | {"calibration_error": _calibration_error(case, found)})
    return {name: fmean(row[name] for row in rows) for name in rows[0]}, dict(denials)


def left_out() -> None:
    """The network has met none of the tasks, and each has a `heard` head from the other eight tasks."""
    shipped = shipped_weights()
    quotes = {case.task: read_quotes(case, shipped) for case in said_cases()}

    weights = {}
    for task in quotes:
        others = [video for other in quotes if other != task for video in quotes[other]]
        weights[task] = shipped.model_copy(update={"heard": fit_heard(others)})
    rows = {
        "tasks left out": scored(together, weights),
        "each video alone": scored(alone, weights),
        "the paper's rule": scored(lambda case, own: together(case, own, "paper"), weights),
        "another video's mentions": scored(traded, weights),
    }
    show("Heard", {name: row[0] for name, row in rows.items()})
    show("Denials", {name: row[1] for name, row in rows.items()})


def speed() -> None:
    """The pairs that one task's videos bring, on every core, beside Sentence Transformers with the same network."""
    from sentence_transformers import CrossEncoder

    case = said_cases()[0]
    pairs = [
        (quote(video.speech.wording, at), case.steps[step])
        for video in read(case)[1]
        for at, step in np.argwhere(video.verdicts.says)
    ]
    plain = CrossEncoder(str(fetch(BASE, REVISION).folder), device="cpu").predict
    ours = partial(TrainedReader(executor=threads()).logits, voice=Voice.NARRATOR)
    for work in (plain, ours):
        work(pairs[:8])  # warms up
    theirs = seconds(plain, pairs)
    mine = seconds(ours, pairs)
    show(f"Reading {len(pairs)} pairs", {"seconds": {"plain": theirs, "ours": mine, "times_faster": theirs / mine}})


if __name__ == "__main__":
    parts = {"left-out": left_out, "speed": speed}
    for part in sys.argv[1:] or parts:
        parts[part]()
