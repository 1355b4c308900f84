"""Narration against human step times, beside two controls.

Arguments choose among: `shipped`, `left-out` (fits the weights twice more) and `encoder`.
"""

import sys
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random
from statistics import fmean
from tempfile import TemporaryDirectory
from zlib import crc32

from benchmarks.common import score, show
from benchmarks.narrated import Case, all_crosstask_cases, read, recipe_cases, shuffled
from scriptgraph.grounding.narration import ground_task
from scriptgraph.networks.heads import Weights, shipped_weights
from scriptgraph.params import load_params
from scriptgraph.records import Grounding, Mention, Video
from scriptgraph.storage.disk import write_json
from training.fit_aligner import fit_places

Ground = Callable[[Case], Iterable[Grounding]]
_SHOWN = ("step_f1", "precision", "edge_f1", "order_error", "decoys_per_video", "calibration_error")
_KINDS = {"heard or inferred": (True, False), "heard": (True,), "inferred": (False,)}
_OTHER_ENCODER = "intfloat/e5-small-v2"


def aligned(case: Case, weights: Weights | None = None, **changes: object) -> Sequence[Grounding]:
    params = load_params(None, changes)
    return ground_task(*read(case, params), params.narration, weights=weights).videos


def only(heard: Collection[bool], ground: Ground, case: Case) -> Iterable[Grounding]:
    return (video.keeping(lambda found: getattr(found, "heard", None) in heard) for video in ground(case))


def unread(case: Case) -> Iterable[Grounding]:
    """A control: every step in the list's order, evenly spaced."""
    for video in case.videos:
        each = max((cue.end for cue in video.cues), default=0) / len(case.steps)
        mentions = (Mention(step, each * step, each * (step + 1), 1, "") for step in range(len(case.steps)))
        yield Grounding(case.task, video.video_id, tuple(mentions))


def shuffled_in_time(case: Case) -> Sequence[Grounding]:
    """A control: each video's cues keep their times and trade their words."""

    def traded(video: Video) -> Video:
        texts = Random(video.video_id).sample([cue.text for cue in video.cues], len(video.cues))
        return replace(video, cues=tuple(replace(cue, text=text) for cue, text in zip(video.cues, texts)))

    return aligned(replace(case, videos=tuple(map(traded, case.videos))))


def in_groups(size: int, case: Case) -> list[Grounding]:
    return [video for group in case.in_groups(size) for video in aligned(group)]


def one_more(case: Case) -> list[Grounding]:
    """Each fifth of the videos, a video at a time, with what was learned from the rest."""
    params = load_params().narration
    (steps, videos) = read(case)
    found = []
    for fifth in range(5):
        rest = [video for number, video in enumerate(videos) if number % 5 != fifth]
        model = ground_task(steps, rest, params).model
        assert model
        found += ground_task(steps, videos[fifth::5], params, model=model).videos
    return found


def scored(cases: Sequence[Case], ground: Ground) -> dict[str, float]:
    """The cases' videos, scored as one set."""
    with TemporaryDirectory() as folder:
        write_json(
            truth := Path(folder, "truth.json"), {video: rows for case in cases for video, rows in case.truth.items()}
        )
        paths = ({"video_id": video.video_id, "path": video.mentions} for case in cases for video in ground(case))
        return score("grounding", truth, paths)


def _without_unlabelled(ground: Ground, case: Case) -> Iterable[Grounding]:
    for video in ground(case):
        yield replace(video, mentions=tuple(found for found in video.mentions if found.step not in case.unlabelled))


def table(grounds: dict[str, Ground], recipes: Sequence[str]) -> None:
    rows = {}
    for kind in ("hard", "true", "article"):
        for name, ground in grounds.items():
            tasks = [
                scored([case], partial(_without_unlabelled, ground))
                for case in all_crosstask_cases()
                if case.kind == kind
            ]
            rows[f"{kind} lists, {name}"] = {column: fmean(task[column] for task in tasks) for column in _SHOWN}
    for kind, cases in (("in order", recipe_cases()), ("shuffled", list(map(shuffled, recipe_cases())))):
        for name in recipes:
            scores = scored(cases, grounds[name])
            rows[f"recipes {kind}, {name}"] = {column: scores[column] for column in ("step_f1", "calibration_error")}
    show("Narration", rows)


def shipped() -> None:
    everywhere: dict[str, Ground] = {
        "shipped weights": aligned,
        "shipped weights, heard": partial(only, [True], aligned),
        "captions unread": unread,
        "captions shuffled in time": shuffled_in_time,
        "the paper's rule": partial(aligned, **{"narration.method": "paper"}),
    }
    many = {
        "8 videos at a time": partial(in_groups, 8),
        "1 video at a time": partial(in_groups, 1),
        "one more": one_more,
    }
    table(everywhere | many, list(everywhere))


def left_out() -> None:
    """Each half is one CrossTask task and half of the dishes, and is aligned with weights from the other."""
    cases = [*all_crosstask_cases(), *recipe_cases()]
    halves = {case.task: crc32(case.task.encode()) % 2 for case in recipe_cases()}
    halves |= {task: half for half, task in enumerate(sorted({case.task for case in all_crosstask_cases()}))}
    weights = [fit_places([case for case in cases if halves[case.task] != half], shipped_weights()) for half in (0, 1)]
    for own in weights:
        own.heard = shipped_weights().heard  # it is fitted on other tasks than these

    def ground(case: Case) -> Sequence[Grounding]:
        return aligned(case, weights[halves[case.task]])

    grounds = {f"tasks left out, {name}": partial(only, kinds, ground) for name, kinds in _KINDS.items()}
    table(grounds, list(grounds)[:1])


def encoder() -> None:
    table({_OTHER_ENCODER: partial(aligned, **{"encoder.model": _OTHER_ENCODER})}, [_OTHER_ENCODER])


if __name__ == "__main__":
    parts = {"shipped": shipped, "left-out": left_out, "encoder": encoder}
    for part in sys.argv[1:] or ("shipped", "left-out"):
        parts[part]()
