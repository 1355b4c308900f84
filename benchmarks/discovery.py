"""Discovered steps. Arguments choose among these:

`times`: `discover`, then `ground` with its steps, against human step times.
`followed`: on the six tasks that nothing was tuned on, against `discovery_labels.json`, which is model-labelled.
`added`: the steps that are added to an article, against those that narrators say and it lacks.
"""

import json
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import DATA, run, score, show
from benchmarks.narrated import Truth, cached_listener, crosstask_cases, retrieved_videos, said_cases, said_labels
from benchmarks.narration import unread
from scriptgraph.grounding.given_videos import ground_videos
from scriptgraph.procedure.support import dropped_steps
from scriptgraph.records import Grounding, Library
from scriptgraph.steps.discovery import find_steps
from scriptgraph.steps.findings import with_discovered
from scriptgraph.steps.library import library_of_steps

_TOLERANCE = 5  # seconds, as the scorer has it
_MOSTLY = 1 / 3  # of a step's mentions lie on one labelled step, for it to be that step


def discovered(task: Path) -> dict[str, dict[str, float]]:
    with TemporaryDirectory() as folder:
        steps = Path(folder, "steps.txt")
        captions = task / "raw_caption.json"
        steps.write_text(run("scriptgraph", "discover", captions))
        found = map(json.loads, run("scriptgraph", "ground", "--steps", steps, captions).splitlines())
        case = replace(crosstask_cases(task)[0], steps=tuple(steps.read_text().splitlines()))
    print(f"{task.name}: {'; '.join(case.steps)}")
    guesses = ({"video_id": video.video_id, "path": video.mentions} for video in unread(case))
    rows = {"discovered": found, "captions unread": guesses}
    return {f"{task.name}, {name}": score("discovery", task / "truth.json", paths) for name, paths in rows.items()}


def times() -> None:
    tasks = sorted((DATA / "narration").iterdir())
    show("Discovery", {name: row for task in tasks for name, row in discovered(task).items()})


def followed() -> None:
    """A wording that has no label counts as one that cannot be followed, and is printed."""
    rows = {}
    retrieved = retrieved_videos()
    for task, labels in json.loads(Path(__file__).with_name("discovery_labels.json").read_text()).items():
        steps = [step.text for step in find_steps(retrieved[task], Library(task, ()), cached_listener()).steps]
        if unlabelled := [step for step in steps if step not in labels["wordings"]]:
            print(f"{task}, without a label: {'; '.join(unlabelled)}")
        verdicts = [labels["wordings"].get(step, {"can_be_followed": False, "covers": []}) for step in steps]
        covered = {step for verdict in verdicts for step in verdict["covers"]} & set(labels["said_by_half"])
        rows[task] = {"videos": len(retrieved[task]), "steps": len(steps)}
        rows[task] |= {"followable": sum(verdict["can_be_followed"] for verdict in verdicts)}
        rows[task] |= {"said_by_half": len(labels["said_by_half"]), "covered": len(covered)}
    show("Steps that can be followed", rows | {"all": sum(map(Counter, rows.values()), Counter())})


def _labelled_as(step: int, videos: Sequence[Grounding], truth: Truth) -> int | None:
    firsts = [
        (video, next(one for one in video.mentions if one.heard and one.step == step))
        for video in videos
        if step in video.path
    ]
    under_way = Counter(
        label
        for video, one in firsts
        for label in {
            label
            for label, start, end in truth[video.video_id]
            if start - _TOLERANCE <= (one.start + one.end) / 2 <= end + _TOLERANCE
        }
    )
    label, count = max(sorted(under_way.items()), key=lambda pair: pair[1], default=(None, 0))
    return label if count >= max(_MOSTLY * len(firsts), 2) else None


def added() -> None:
    """The control gives each video's mentions to the next."""
    rows = {}
    listener = cached_listener()
    for case in said_cases():
        if not (listed := said_labels(case.task)["article_steps"]):
            continue
        article = library_of_steps(case.task.replace("-", " "), case.steps[:listed], listener.params.library)
        library = with_discovered(article, find_steps(case.videos, article, listener))
        videos = ground_videos(case.videos, library, listener)
        traded = [replace(videos[at - 1], video_id=video.video_id) for at, video in enumerate(videos)]
        dropped = dropped_steps(library, videos, listener.params.narration)
        kept = [step for step in range(listed, len(library.steps)) if not dropped[step]]
        labels, control = ([_labelled_as(step, own, case.truth) for step in kept] for own in (videos, traded))
        for step, label in zip(kept, labels):
            print(f"{case.task}: {library.texts[step]} = {'nothing' if label is None else case.steps[label]}")
        lacking = set(range(listed, len(case.steps)))
        rows[case.task] = {"lacking": len(lacking), "added": len(kept), "found": len(lacking.intersection(labels))}
        rows[case.task] |= {"listed_already": sum(label is not None and label < listed for label in labels)}
        rows[case.task] |= {"invented": labels.count(None), "control_found": len(lacking.intersection(control))}
    show("Steps added to articles", rows | {"all": sum(map(Counter, rows.values()), Counter())})


if __name__ == "__main__":
    parts = {part.__name__: part for part in (times, followed, added)}
    for name in sys.argv[1:] or parts:
        parts[name]()
