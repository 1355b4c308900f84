"""Tasks under review: each as overrides.yaml has it now, by the function that `dvc repro` and `induce` call."""

from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scriptgraph.corrections import overrides_file
from scriptgraph.corrections.changes import Change, Editor
from scriptgraph.corrections.override_ids import OverrideIds
from scriptgraph.corrections.overrides import Overrides, read_overrides
from scriptgraph.errors import ScriptgraphError
from scriptgraph.graph.induced import Induction
from scriptgraph.graph.schema import GraphFile, read_graphs
from scriptgraph.grounding.task_videos import TaskVideos
from scriptgraph.induction import induce_task
from scriptgraph.params import Params
from scriptgraph.procedure.questions import questions
from scriptgraph.reader.trained import open_listener
from scriptgraph.records import Cue, Retrieved
from scriptgraph.report.page import Entry, page, task_entry
from scriptgraph.steps.names import StepFinder
from scriptgraph.storage.cache import Cache, digest
from scriptgraph.workspace import layout, runs
from scriptgraph.workspace.caption_store import all_captions
from scriptgraph.workspace.materials import read_materials, with_overrides
from scriptgraph.workspace.results import read_results
from scriptgraph.workspace.tables import read_table

_QUESTIONS = 50
_NEEDS_A_RUN = "overrides.yaml has new articles, labels, steps, pins or exclusions, which show only after `dvc repro`."


@dataclass(frozen=True, slots=True)
class _Made:
    key: str
    induction: Induction
    weights: np.ndarray
    graph: GraphFile | None


def _stamp(path: Path) -> int:
    return path.stat().st_mtime_ns if path.exists() else 0


class Review(ExitStack):
    def __init__(self, params: Params) -> None:
        super().__init__()
        self._params = params
        self._cache = Cache(layout.CACHE)
        self._listener = self.enter_context(open_listener(params, self._cache))
        self._revisions = defaultdict[str, list[overrides_file.Revision]](list)
        self._load()

    def _load(self) -> None:
        self._run = _stamp(layout.CONTENTS)
        self._materials = read_materials(read_table(layout.RETRIEVED, Retrieved))
        self._early_overrides = {task: result.early_overrides for task, result in read_results().items()}
        self._captions = all_captions()  # opened now, since a run would take them away
        self._videos = TaskVideos(self._captions.load, self._listener, self._cache)
        self._latest: _Made | None = None
        self.recordings = {row.source for material in self._materials.values() for row in material.narrated}

    def stamp(self) -> str:
        """Changes with overrides.yaml, and after a run."""
        if _stamp(layout.CONTENTS) not in (0, self._run) and not runs.dvc_runs():
            self._load()
        return digest(self._run, _stamp(layout.OVERRIDES))

    def _made(self, task: str, overrides: Overrides) -> _Made:
        if task not in self._materials:
            raise ScriptgraphError(f"There is no task {task!r}. Reload the page.")
        key = digest(task, overrides.of(task))
        if not self._latest or self._latest.key != key:
            material = with_overrides(self._materials[task], overrides, OverrideIds.read(layout.OVERRIDE_IDS))
            induction = induce_task(material, self._videos)
            weights = induction.markov_weights(self._params)
            graph = induction.graph_with_edges(weights, self._params.decode) if induction.graph else None
            self._latest = _Made(key, induction, weights, graph)
        return self._latest

    def page(self) -> str:
        """Its list of tasks is that of the last run. A task is made anew when it is opened."""
        graphs = read_graphs(layout.GRAPHS) if layout.GRAPHS.exists() else {}
        entries = [Entry.of(graphs[task]) if task in graphs else Entry(task, 0, "no graph") for task in self._materials]
        return page(entries, editing=True)

    def view(self, task: str, every_threshold: bool = False) -> dict[str, object]:
        stamp = self.stamp()
        overrides = read_overrides(layout.OVERRIDES)
        made = self._made(task, overrides)
        induction = made.induction
        is_stale = overrides.of(task).early_digest() != self._early_overrides.get(task)
        entry = task_entry(
            induction,
            made.graph,
            made.weights,
            self._params.decode,
            layout.REPORTS,
            every_threshold=every_threshold,
            remarks=[_NEEDS_A_RUN] if is_stale else [],
        )
        asked = []
        if made.graph:
            settled = [step.id for step in made.graph.steps if step.status_by != "videos"]
            asked = questions(induction.published, induction.library.texts, settled)[:_QUESTIONS]
        return {"entry": entry, "questions": asked, "canUndo": bool(self._revisions[task]), "stamp": stamp}

    def transcript(self, video_id: str) -> list[Cue]:
        passages = self._videos.passages(video_id) if video_id in self._captions.digests else ()
        return [passage for passage in passages if passage.text]

    def change(self, change: Change) -> None:
        task = change.task

        def edit(entry: overrides_file.Entry) -> None:
            overrides = read_overrides(layout.OVERRIDES)
            induction = self._made(task, overrides).induction
            is_of_a_video = change.kind in ("confirm", "reject", "ignore", "include")
            if is_of_a_video and all(video.video_id != change.video for video in induction.videos):
                raise ScriptgraphError(f"{task} has no video {change.video!r}. Reload the page.")
            meant = induction.meanings
            reword = {meant.get(f"reword {name}", name): text for name, text in overrides.of(task).reword.items()}
            find = StepFinder(induction.names, reword)
            Editor(induction.library, entry, lambda key, name: find(meant.get(f"{key} {name}", name))).apply(change)

        revision = overrides_file.change_tasks(layout.OVERRIDES, {task: edit}, lambda new: self._made(task, new))
        if revision.before != revision.after:
            self._revisions[task].append(revision)

    def undo(self, task: str) -> None:
        revisions = self._revisions[task]
        if not revisions:
            raise ScriptgraphError("There is nothing to undo.")
        overrides_file.undo(layout.OVERRIDES, revisions[-1])
        revisions.pop()
