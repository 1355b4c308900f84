"""What to do about a dropped video, or a task without a graph.

Each remedy is a command, since pasted YAML can break the file.
"""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from scriptgraph.records import NO_STEPS, NOTHING_HEARD, OFF_TOPIC, TOO_LONG, Grounding
from scriptgraph.text.titles import task_name

_A_PIN_WOULD_NOT_HELP = {
    "no speech": "Give it captions, or a recording that has speech.",
    NOTHING_HEARD: "If it does say a step, add that moment in `scriptgraph review`.",
    "no label matched": "Give its labels their steps, under `labels` in overrides.yaml.",
    NO_STEPS: "Give the task its steps.",
    TOO_LONG: "Split it into shorter videos.",
}


@dataclass(frozen=True, slots=True)
class Remedy:
    words: str
    command: str = ""


def _correcting(task: str, flag: str, values: Sequence[str]) -> str:
    flags = (f"--{flag}={shlex.quote(value)}" for value in values)
    return f"scriptgraph correct --task={shlex.quote(task)} {' '.join(flags)} && dvc repro"


def for_a_video(video: Grounding, in_a_workspace: bool) -> Remedy:
    if not in_a_workspace:
        use_all = "To use such videos, run again with -S narration.topic_similarity=0."
        return Remedy(
            use_all if video.dropped == OFF_TOPIC else "Check that it has speech, and that it says these steps."
        )
    if words := _A_PIN_WOULD_NOT_HELP.get(video.dropped):
        return Remedy(words)
    return Remedy(
        "To use it all the same, run this in the workspace:", _correcting(video.task, "pin", [video.video_id])
    )


def for_a_task(task: str, has_steps: bool, videos: Sequence[Grounding]) -> tuple[Remedy, ...]:
    remedies = []
    if not has_steps:
        command = _correcting(task, "step", ["The first step", "The second step"])
        remedies.append(Remedy("To give the steps, run this in the workspace with your own in it:", command))
    if pinnable := [video.video_id for video in videos if video.dropped not in _A_PIN_WOULD_NOT_HELP]:
        remedies.append(Remedy("To use the dropped videos all the same, run this:", _correcting(task, "pin", pinnable)))
    folder = shlex.quote(f"data/inbox/{task_name(task).replace('/', ' ')}")
    return *remedies, Remedy("To add videos, put them in this folder and run `dvc repro`:", f"mkdir -p {folder}")
