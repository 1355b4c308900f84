"""`discover`, then `ground` with its steps, against human step times."""

import json
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import DATA, run, score, show
from benchmarks.narrated import crosstask_cases
from benchmarks.narration import unread


def discovered(task: Path) -> dict[str, dict[str, float]]:
    with TemporaryDirectory() as folder:
        steps, captions = Path(folder, "steps.txt"), task / "raw_caption.json"
        steps.write_text(run("scriptgraph", "discover", captions))
        found = map(json.loads, run("scriptgraph", "ground", "--steps", steps, captions).splitlines())
        case = replace(crosstask_cases(task)[0], steps=tuple(steps.read_text().splitlines()))
    print(f"{task.name}: {'; '.join(case.steps)}")
    guesses = ({"video_id": video.video_id, "path": video.mentions} for video in unread(case))
    rows = {"discovered": found, "captions unread": guesses}
    return {f"{task.name}, {name}": score("discovery", task / "truth.json", paths) for name, paths in rows.items()}


if __name__ == "__main__":
    show(
        "Discovery",
        {name: row for task in sorted((DATA / "narration").iterdir()) for name, row in discovered(task).items()},
    )
