"""A language model as the reader: in narration, in audits and in the tracker.

    python -m benchmarks.llm BASE_URL MODEL

It takes a seeded sample, to keep the bill small: eight videos of each task, and half of the near misses' steps.
Without the arguments, the trained reader reads the same sample.
"""

import json
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path
from random import Random
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from more_itertools import map_reduce
from scipy.ndimage import binary_dilation

from benchmarks.common import DATA, WORK, json_lines, score, show
from scriptgraph import induce
from scriptgraph.grounding.given_videos import as_record
from scriptgraph.grounding.narration import align_videos, listen
from scriptgraph.inputs.captions import read_captions
from scriptgraph.inputs.files import Skipped
from scriptgraph.inputs.pathsets import read_procedure
from scriptgraph.params import load_params
from scriptgraph.reader.listener import Listener, open_listener
from scriptgraph.reader.shortlist import Reading, embed_steps
from scriptgraph.records import Library, Video
from scriptgraph.steps.library import library_of_steps
from scriptgraph.storage.cache import Cache, digest
from scriptgraph.storage.disk import write_json

Settings = dict[str, Any]
Rows = dict[str, dict[str, Any]]
Bounds = tuple[float, float]
_VIDEOS_A_TASK = 8
_BOUNDS = ((0, 2), (0.01, 2), (0.05, 0.9), (0.1, 0.9), (0.2, 0.8), (0.3, 0.7))  # the first settles nothing
_LINES_AROUND = 2
_INSTRUCTION_CHARACTERS = 1_250


@dataclass(frozen=True, slots=True)
class Sample:
    library: Library
    videos: list[Video]
    truth: Path  # the labels of just these videos

    def scores(self, found: Sequence[dict[str, Any]]) -> dict[str, float]:
        return score("said", self.truth, found)


def samples(scratch: Path) -> Iterator[Sample]:
    for folder in sorted((DATA / "said").iterdir()):
        task = folder.name.replace("-", " ").capitalize()
        library = library_of_steps(task, read_procedure(folder / "steps.txt").steps, load_params().library)
        videos = read_captions([folder / "raw_caption.json"], Skipped())
        chosen = sorted(videos, key=lambda video: digest(video.video_id))[:_VIDEOS_A_TASK]
        truth = json.loads((folder / "truth.json").read_bytes())
        truth["videos"] = {video.video_id: truth["videos"][video.video_id] for video in chosen}
        write_json(scratch / f"{task}.json", truth)
        yield Sample(library, chosen, scratch / f"{task}.json")


def narration(tasks: Sequence[Sample], listener: Listener) -> Rows:
    """The control gives each video the mentions of another of its task. Tokens are counted for new answers only."""
    rows = {}
    controls = []
    for task in tasks:
        found = list(map(as_record, align_videos(task.videos, task.library, listener).videos))
        traded = [found[at - 1] | {"video_id": video["video_id"]} for at, video in enumerate(found)]
        rows[task.library.task] = task.scores(found)
        controls.append(task.scores(traded))
    rows |= {"mean": _means(list(rows.values())), "control": _means(controls)}
    if listener.chat and listener.chat.spent:
        read, written = map(fmean, zip(*listener.chat.spent))
        rows["mean"] |= {"tokens_in": read, "tokens_out": written}
    return rows


def _cascaded(trained: Reading, model: Reading, steps: Sequence[str], bounds: Bounds) -> tuple[dict[str, Any], int]:
    """One video's record, and the characters that are sent for it."""
    least, most = bounds
    chances = trained.verdicts.says
    passages = trained.speech.passages
    is_settled = chances.max(axis=0) >= most
    in_doubt = (chances >= least) & ~is_settled
    is_asked = in_doubt.any(axis=0)
    is_sent = binary_dilation(in_doubt.any(axis=1), iterations=_LINES_AROUND)
    heard = np.where(is_settled, chances >= most, (model.verdicts.says > 0.5) & is_sent[:, None] & is_asked)
    heard &= model.verdicts.on_topic or is_settled
    path = [
        {"step": step, "start": passages[at].start, "end": passages[at].end, "heard": True}
        for at, step in np.argwhere(heard).tolist()
    ]
    sent = [*compress(steps, is_asked), *(passage.text for passage in compress(passages, is_sent) if passage.text)]
    characters = _INSTRUCTION_CHARACTERS + len(json.dumps(dict(enumerate(sent)))) if sent else 0
    return {"video_id": trained.video_id, "path": path}, characters


def cascade(tasks: Sequence[Sample], listener: Listener) -> Rows:
    """If the trained reader settled what is under or over two chances, and only the lines around the rest were sent.

    The estimate is hopeful: it takes the model to answer about those lines as it did with all of them in view.
    """
    f1 = defaultdict(list)
    characters = Counter[Bounds]()
    for task in tasks:
        steps = embed_steps(task.library, listener.encoder)
        pinned = {video.video_id for video in task.videos}
        readings = [listen(task.videos, steps, one, pinned)[0] for one in (replace(listener, chat=None), listener)]
        for bounds in _BOUNDS:
            pairs = zip(*readings, strict=True)
            found, sent = zip(*(_cascaded(trained, model, task.library.texts, bounds) for trained, model in pairs))
            f1[bounds].append(task.scores(found)["f1"])
            characters[bounds] += sum(sent)
    whole = characters[_BOUNDS[0]]
    return {str(bounds): {"f1": fmean(f1[bounds]), "tokens_saved": 1 - characters[bounds] / whole} for bounds in f1}


def _means(rows: list[dict[str, Any]]) -> dict[str, float]:
    return {name: fmean(row[name] for row in rows) for name in rows[0]}


def _reports(settings: Settings, scratch: Path) -> Iterator[tuple[str, dict[str, bool]]]:
    """Each line's kind, and whether it passes for its step: alone in an audit, and in its turn in the tracker."""
    for task in json_lines("near_misses.jsonl"):
        graph = induce(task["task"], [], [step["text"] for step in task["steps"]], settings=settings)
        for number in Random(task["task"]).sample(range(len(graph.steps)), len(graph.steps) // 2):
            step = task["steps"][number]
            lines = [("true reports", words) for words in step["true"]]
            lines += [("near misses", words) for _, words in step["near"]]
            for kind, words in lines:
                (scratch / "trainee.vtt").write_text(f"WEBVTT\n\n00:00.000 --> 00:05.000\n{words}\n")
                (audit,) = graph.audit(scratch / "trainee.vtt")
                tracker = graph.track()
                for earlier in range(number):
                    tracker.mark(earlier)
                tracker.hear(words)
                yield kind, {"audit": audit.steps[number].verdict == "heard", "tracker": number in tracker.done}


def near_misses(settings: Settings, scratch: Path) -> Rows:
    kinds = map_reduce(_reports(settings, scratch), lambda report: report[0], lambda report: report[1])
    return {kind: {"lines": len(own)} | _means(own) for kind, own in kinds.items()}


def table_saw(settings: Settings) -> Rows:
    """Only the two trainees called faultless should be ok."""
    saw = DATA / "table-saw"
    graph = induce("Change the Table Saw Blade", [], saw / "procedure.md", settings=settings)
    rows = {}
    for audit in graph.audit(saw / "trainees"):
        verdicts = Counter(step.verdict for step in audit.steps)
        findings = {"missing": audit.missing, "misordered": audit.misordered}
        rows[audit.video_id] = {"ok": audit.ok, "heard": verdicts["heard"], "denied": verdicts["denied"]} | findings
    return rows


if __name__ == "__main__":
    named = dict(zip(("llm.base_url", "llm.model"), sys.argv[1:]))
    with TemporaryDirectory() as temporary, open_listener(load_params(None, named), Cache(WORK / "cache")) as ready:
        sampled = list(samples(Path(temporary)))
        show("Heard in narration", narration(sampled, ready))
        if named:
            show("A cascade", cascade(sampled, ready))
        show("Taken as done", near_misses(named, Path(temporary)))
        show("Table saw", table_saw(named))
