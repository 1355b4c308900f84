"""Drafts, against the steps that narrators say, on tasks that the writer was not trained on.

    python -m benchmarks.discovery [BASE_URL MODEL]

With an address, that language model writes the drafts. The control takes as many evenly spaced sentences as the draft
has steps. A model has judged each step, in `discovery_labels.json`. A step that has no judgement counts as useless,
and is written to `unjudged.json` in the benchmarks' folder.
"""

import gzip
import json
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.common import DATA, WORK, show
from benchmarks.narrated import cached_listener, retrieved_videos
from scriptgraph.inputs.captions import read_captions
from scriptgraph.inputs.files import Skipped
from scriptgraph.inputs.pathsets import read_procedure
from scriptgraph.networks.chat import Chat
from scriptgraph.params import load_params
from scriptgraph.reader.listener import Listener
from scriptgraph.reader.passages import make_passages
from scriptgraph.records import Cue, Library, Video
from scriptgraph.steps.discovery import find_steps
from scriptgraph.storage.cache import Cache, digest
from scriptgraph.storage.disk import write_json

LABELS = json.loads(Path(__file__).with_name("discovery_labels.json").read_text())
TOLERANCE_SECONDS = 5
LINE_SECONDS = 4  # for clips that have no times
# By a pattern of their titles, how many clips are taken. The writer was trained on neither sewing nor animals.
CLIPS = {r"\b(sew|sewing|tailoring)\b": 6, r"\b(a|your) (dog|cat|horse|puppy)\b": 5}
WORDS = range(250, 900)
MIN_SAID_STEPS = 5


@dataclass(frozen=True)
class Case:
    measure: str
    task: str
    videos: Sequence[Video]
    steps: Sequence[str]
    said: Sequence[tuple[int, float, float]] = ()  # for one video: each step with the start and end of its words

    @property
    def wanted(self) -> set[int]:
        return {step for step, _, _ in self.said} or set(range(len(self.steps)))

    def is_at_its_moment(self, step: int, quote: Cue) -> bool:
        spans = ((start, end) for said, start, end in self.said if said == step)
        near = (
            quote.start - TOLERANCE_SECONDS <= end and start <= quote.end + TOLERANCE_SECONDS for start, end in spans
        )
        return not self.said or any(near)


def one_video_cases() -> Iterator[Case]:
    for folder in sorted((DATA / "said").iterdir()):
        truth = json.loads((folder / "truth.json").read_text())
        videos = [
            video
            for video in read_captions([folder / "raw_caption.json"], Skipped())
            if len(video.speech.split()) in WORDS
            and len({step for step, _, _ in truth["videos"][video.video_id]["said"]}) >= MIN_SAID_STEPS
        ]
        video = max(videos, key=lambda video: digest(video.video_id))
        said = truth["videos"][video.video_id]["said"]
        yield Case("one video, new tasks", folder.name.replace("-", " ").title(), [video], truth["steps"], said)
    with gzip.open(DATA / "transcripts/how2_marked.jsonl.gz", "rt") as file:
        rows = sorted(map(json.loads, file), key=lambda row: digest(row["video_id"]))
    rows = [row for row in rows if len({step for step, _, _ in row["said"]}) >= MIN_SAID_STEPS]
    for pattern, count in CLIPS.items():
        for row in [row for row in rows if re.search(pattern, row["title"])][:count]:
            cues = (Cue(at * LINE_SECONDS, (at + 1) * LINE_SECONDS, line) for at, line in enumerate(row["lines"]))
            said = [(step, first * LINE_SECONDS, (last + 1) * LINE_SECONDS) for step, first, last in row["said"]]
            task = row["title"].partition(" in this free")[0]
            yield Case("one video, new kinds", task, [Video(row["video_id"], tuple(cues))], row["steps"], said)


def all_cases() -> Iterator[Case]:
    yield from one_video_cases()
    retrieved = retrieved_videos()
    for task, steps in LABELS["usual"].items():
        yield Case("many videos", task, retrieved[task], steps)
    procedure = read_procedure(DATA / "table-saw/procedure.md")
    experts = list(read_captions([DATA / "table-saw/experts"], Skipped()))
    yield Case("five experts", "Change a Table Saw Blade", experts, procedure.steps)


def evenly_spaced(video: Video, count: int, listener: Listener) -> list[tuple[str, Cue]]:
    """Captions have few full stops, so a sentence is about fifteen words."""
    params = listener.params.narration.model_copy(update={"window_words": 15})
    sentences = [passage for passage in make_passages(video.cues, params) if passage.text]
    chosen = dict.fromkeys(sentences[int((at + 0.5) * len(sentences) / count)] for at in range(count))
    return [(sentence.text, sentence) for sentence in chosen]


def main(listener: Listener) -> None:
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    unjudged = []
    for case in all_cases():
        found = find_steps(case.videos, Library(case.task, ()), listener, cache=Cache(WORK / "cache")).steps
        drafted = [(step.text, step.quote) for step in found]
        source = next(video for video in case.videos if not found or video.video_id == found[0].video_id)
        for name, steps in (("draft", drafted), ("control", evenly_spaced(source, len(drafted), listener))):
            keys = [digest(case.task, text)[:10] for text, _ in steps]
            verdicts = [LABELS["judged"].get(key, {"followable": False, "says": []}) for key in keys]
            covered = {
                said
                for verdict, (_, quote) in zip(verdicts, steps)
                for said in case.wanted.intersection(verdict["says"])
                if case.is_at_its_moment(said, quote)
            }
            total = totals[f"{case.measure}, {name}"]
            total.update(said=len(case.wanted), covered=len(covered), steps=len(steps))
            total.update(followable=sum(verdict["followable"] for verdict in verdicts))
            if new := {key: text for key, (text, _) in zip(keys, steps) if key not in LABELS["judged"]}:
                total.update(unjudged=len(new))
                unjudged.append({"task": case.task, "said": {at: case.steps[at] for at in case.wanted}, "steps": new})
    write_json(WORK / "unjudged.json", unjudged)
    show("Drafts", totals)


if __name__ == "__main__":
    params = load_params(None, dict(zip(("llm.base_url", "llm.model"), sys.argv[1:])))
    main(replace(cached_listener(params), chat=Chat(params.llm) if params.llm.model else None))
