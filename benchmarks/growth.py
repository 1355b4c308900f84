"""Seconds and memory at the usual size and at ten times that. Arguments choose among the rows.

The paths are synthetic: a fixed order with a fifth of the steps skipped and a fifth of the neighbours swapped.
"""

import json
import sys
from collections.abc import Callable, Sequence
from itertools import cycle, islice, product
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.common import CORPUS, DATA, measured, run, show
from benchmarks.generated import noisy_paths
from scriptgraph.grounding.given_videos import MAX_VIDEOS
from scriptgraph.inputs.cues import MAX_CUES
from scriptgraph.inputs.files import read_lines
from scriptgraph.inputs.subtitles import to_vtt
from scriptgraph.records import MAX_STEPS, Cue, PathSet
from scriptgraph.steps.tasks import MAX_TASKS, MAX_TITLES
from scriptgraph.storage.disk import to_json, write_text
from scriptgraph.text.titles import bare_title, task_key

Cost = dict[str, float]
Captions = dict[str, list]  # one video's, as HowTo100M has them


def _fit(folder: Path, steps: int, paths: int, *options: str) -> Cost:
    task = PathSet("Task", tuple(f"Do part {step}" for step in range(steps)), tuple(noisy_paths(steps, paths)))
    write_text(folder / "paths.jsonl", to_json(task))
    return measured("scriptgraph", "fit", "paths.jsonl", "--out", "model", *options, cwd=folder)


def fit(folder: Path, steps: int) -> Cost:
    return _fit(folder, steps, 200, "--model", "markov")


def fit_bart(folder: Path, steps: int) -> Cost:
    """Two epochs of a few full trees reach the peak of memory."""
    return _fit(folder, steps, 40, "--model", "bart", "-S", "train.bart.epochs=2")


def graph(folder: Path, steps: int) -> Cost:
    fit(folder, steps)
    return measured("scriptgraph", "graph", "model", "--out", "graphs", cwd=folder)


def graph_bart(folder: Path, steps: int) -> Cost:
    fit_bart(folder, steps)
    return measured("scriptgraph", "graph", "model", "--out", "graphs", cwd=folder)


def _workspace(folder: Path, steps: int, videos: int) -> Path:
    rows = (
        f"Task,v{video},{at},{at + 1},do part {step}\n"
        for video, path in enumerate(noisy_paths(steps, videos))
        for at, step in enumerate(path)
    )
    write_text(folder / "labels.csv", "task,video,start,end,label\n" + "".join(rows))
    run("scriptgraph", "init", "workspace", "--labels", "labels.csv", "--model", "markov", cwd=folder)
    return folder / "workspace"


def repro(folder: Path, steps: int) -> Cost:
    return measured("dvc", "repro", "-q", cwd=_workspace(folder, steps, 20))


def evaluate(folder: Path, videos: int) -> Cost:
    run("dvc", "repro", "-q", "finetune", cwd=(workspace := _workspace(folder, 20, videos)))
    return measured("scriptgraph", "stage", "evaluate", cwd=workspace)


def _as_vtt(cues: Captions) -> str:
    return to_vtt(list(map(Cue, cues["start"], cues["end"], map(str, cues["text"]))))


def inbox(folder: Path, files: int) -> Cost:
    """One more file, among so many."""
    workspace = _workspace(folder, 3, 1)
    videos = list(json.loads((CORPUS / "howto100m/raw_caption.json").read_text()).values())
    for number in range(files + 1):
        if number == files:
            run("scriptgraph", "stage", "ingest_inbox", cwd=workspace)
        write_text(workspace / f"data/inbox/{number}.vtt", _as_vtt(videos[number % len(videos)]))
    return measured("scriptgraph", "stage", "ingest_inbox", cwd=workspace)


def _write_captions(folder: Path, videos: Sequence[Captions]) -> None:
    write_text(folder / "raw_caption.json", json.dumps({f"v{number}": cues for number, cues in enumerate(videos)}))


def _ground(folder: Path, steps: Sequence[str], videos: Sequence[Captions]) -> Cost:
    write_text(folder / "steps.txt", "\n".join(steps))
    _write_captions(folder, videos)
    cost = measured("scriptgraph", "ground", "--steps", "steps.txt", "raw_caption.json", cwd=folder, out=folder / "out")
    grounded = [bool(json.loads(line)["path"]) for line in (folder / "out").read_text().splitlines()]
    assert len(grounded) == len(videos) and sum(grounded) > len(videos) / 2
    return cost


def _narration(task: str = "change-a-tire") -> tuple[list[str], list[Captions]]:
    folder = DATA / "narration" / task
    return read_lines(folder / "steps.txt"), list(json.loads((folder / "raw_caption.json").read_text()).values())


def ground(folder: Path, videos: int) -> Cost:
    """Copies of twenty real videos. The networks read few of them, so the time is mostly that of aligning."""
    steps, real = _narration()
    return _ground(folder, steps, list(islice(cycle(real[:20]), videos)))


def ground_new(folder: Path, videos: int) -> Cost:
    """Real videos that all differ."""
    steps, real = _narration("make-french-toast")
    assert len(real) >= videos
    return _ground(folder, steps, real[:videos])


def ground_steps(folder: Path, count: int) -> Cost:
    steps, real = _narration()
    return _ground(folder, [*steps, *(f"Check part {number}" for number in range(count - len(steps)))], real[:40])


def ground_cues(folder: Path, count: int) -> Cost:
    """One video, of real videos' words end to end."""
    steps, real = _narration()
    text = list(islice(cycle(line for video in real for line in video["text"]), count))
    times = list(range(0, 3 * count + 1, 3))
    return _ground(folder, steps, [{"start": times[:-1], "end": times[1:], "text": text}])


def _names(count: int) -> list[str]:
    """Different names, each of one real article's verb and the rest of another's title."""
    real = {bare_title(title) for title in pd.read_csv(CORPUS / "wikihowAll.csv").title.dropna()}
    verbs, rests = zip(*(title.partition(" ")[::2] for title in real))
    pairs = product(sorted(set(verbs)), sorted(set(rests)))
    drawn = map(" ".join, Random(0).sample(list(pairs), 2 * count))
    return list({task_key(name): name for name in drawn}.values())[:count]


def _titled_workspace(folder: Path, videos: Sequence[Captions], titles: Sequence[str], *sources: object) -> Path:
    _write_captions(folder, videos)
    rows = pd.DataFrame({"video_id": [f"v{number}" for number in range(len(videos))], "title": titles})
    rows.to_csv(folder / "titles.csv", index=False)
    written = ("--captions", "raw_caption.json", "--titles", "titles.csv")
    run("scriptgraph", "init", "workspace", *sources, *written, "--model", "markov", cwd=folder)
    return folder / "workspace"


def tasks(folder: Path, count: int) -> Cost:
    """With the real articles and twenty real videos, so nearly all of the tasks lack videos."""
    write_text(folder / "tasks.txt", "\n".join(["Change a Tire", *_names(count - 1)]))
    sources = ("--tasks", "tasks.txt", "--wikihow", CORPUS / "wikihowAll.csv")
    workspace = _titled_workspace(folder, _narration()[1][:20], ["Change a Tire"] * 20, *sources)
    return measured("dvc", "repro", "-q", cwd=workspace)


def one_more(folder: Path, count: int) -> Cost:
    """One new video, among so many tasks. Each has the same list, and copies of the same ten real videos."""
    (steps, real) = _narration()
    names = [f"Change a Tire on Model {number}" for number in range(count)]
    files = list(map(_as_vtt, real[:11]))
    for number, name in enumerate(names):
        write_text(folder / f"lists/{name}.md", f"# {name}\n\n" + "".join(f"- {step}\n" for step in steps))
        for video, text in enumerate(files[:-1]):
            write_text(folder / f"videos/{name}/{number}-{video}.vtt", text)
    run("scriptgraph", "init", "workspace", "--wikihow", "lists", "--videos", "videos", "--model", "markov", cwd=folder)
    run("dvc", "repro", "-q", cwd=(workspace := folder / "workspace"))
    assert len(list(workspace.glob("reports/graphs/*.json"))) == count
    write_text(workspace / f"data/inbox/{names[0]}/new.vtt", files[-1])
    return measured("dvc", "repro", "-q", cwd=workspace)


def titles(folder: Path, count: int) -> Cost:
    """Videos that come with no task, and whose titles form many small groups."""
    videos = [{"start": [0], "end": [1], "text": [f"take {at}"]} for at in range(count)]
    return measured("dvc", "repro", "-q", "tasks", cwd=_titled_workspace(folder, videos, _names(count)))


_ROWS: dict[str, tuple[Callable[[Path, int], Cost], int, int]] = {
    "fit": (fit, 20, 200),
    "graph": (graph, 20, 200),
    "repro": (repro, 20, 200),
    "evaluate": (evaluate, 200, 2000),
    "inbox": (inbox, 200, 2000),
    "one-more": (one_more, 15, 150),
    "fit-limit": (fit, 50, MAX_STEPS),
    "fit-bart": (fit_bart, 50, MAX_STEPS),
    "graph-bart": (graph_bart, 20, 200),
    "ground-new": (ground_new, 25, 250),
    "ground-videos": (ground, 2_000, MAX_VIDEOS),
    "ground-steps": (ground_steps, 50, MAX_STEPS),
    "ground-cues": (ground_cues, 10_000, MAX_CUES),
    "titles": (titles, 1_000, MAX_TITLES),
    "tasks": (tasks, 5_000, MAX_TASKS),
}


def _row(work: Callable[[Path, int], Cost], *sizes: int) -> dict[str, float]:
    with TemporaryDirectory() as first, TemporaryDirectory() as second:
        usual, large = (work(Path(folder), size) for folder, size in zip((first, second), sizes))
    return {
        "usual": usual["seconds"],
        "ten_times": large["seconds"],
        "ratio": large["seconds"] / usual["seconds"],
        "peak_gb": large["peak_gb"],
    }


def growth(names: Sequence[str] = ()) -> None:
    rows = {}
    for name in names or _ROWS:
        rows[name] = _row(*_ROWS[name])
        show("Growth, so far", rows)


if __name__ == "__main__":
    growth(sys.argv[1:])
