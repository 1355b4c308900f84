"""Tasks under review: each as overrides.yaml has it now, by the function that `dvc repro` and `induce` call."""

import os
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import ExitStack, chdir
from dataclasses import dataclass, replace
from pathlib import Path

from scriptgraph.corrections import overrides_file
from scriptgraph.corrections.changes import Change, Editor
from scriptgraph.corrections.override_ids import OverrideIds
from scriptgraph.corrections.overrides import Overrides, read_overrides, unknown_tasks
from scriptgraph.errors import ScriptgraphError
from scriptgraph.graph.induced import Induction
from scriptgraph.grounding.task_videos import Hearing, TaskVideos
from scriptgraph.induction import induce_task
from scriptgraph.procedure.questions import questions
from scriptgraph.reader.listener import Listener, open_listener
from scriptgraph.reader.passages import make_passages
from scriptgraph.records import Cue, Library, Retrieved
from scriptgraph.report.page import Entry, page, task_entry
from scriptgraph.steps.names import StepFinder
from scriptgraph.storage.cache import Cache, digest
from scriptgraph.text.words import one_line
from scriptgraph.workspace import layout, runs
from scriptgraph.workspace.graph_folder import GraphFolder, Saved
from scriptgraph.workspace.review.homes import InducedFolder, Task, Workspace

_QUESTIONS = 50
_NEEDS_A_RUN = "overrides.yaml has new articles, labels, steps, pins or exclusions, which show only after `{}`."


@dataclass(frozen=True)
class _HurriedVideos(TaskVideos):
    """They are not yet searched for a step that has just been added, since that takes seconds."""

    new_step: str

    def hear(self, rows: Sequence[Retrieved], library: Library, pinned: Collection[str]) -> Hearing:
        return Hearing() if library.texts == (self.new_step,) else super().hear(rows, library, pinned)


def _stamp(path: Path) -> int:
    return path.stat().st_mtime_ns if path.exists() else 0


class Review(ExitStack):
    """It changes the working directory while it works, so it serves one caller at a time."""

    def __init__(self, home: Workspace | InducedFolder) -> None:
        super().__init__()
        self._home = home
        self._file = home.root / layout.OVERRIDES
        self._cache = Cache(home.root / layout.CACHE)
        self._listeners: dict[str, Listener] = {}  # by the digest of their parameters
        self._revisions = defaultdict[str, list[overrides_file.Revision]](list)
        self._load()

    def _load(self) -> None:
        self._run = _stamp(self._home.written_by_a_run)
        self._tasks = self._home.tasks()
        self._latest: dict[str, Induction] = {}  # one, by the digest of its corrections
        self._recordings = {
            (task.home / video.source).resolve()
            for task in self._tasks.values()
            for videos in (task.material.narrated, task.material.labelled)
            for video in videos
        }

    def recording(self, link: str) -> Path | None:
        """The recording that a link of the page leads to, if it is one of a task's."""
        path = Path(os.path.normpath(self._home.page_folder / link)).resolve()
        return path if path in self._recordings and path.is_file() else None

    def stamp(self) -> str:
        """Changes with overrides.yaml, and after a run."""
        if _stamp(self._home.written_by_a_run) not in (0, self._run) and not runs.dvc_runs():
            self._load()
        return digest(self._run, _stamp(self._file))

    def _task(self, name: str) -> Task | Saved:
        if name not in self._tasks:
            raise ScriptgraphError(f"There is no task {name!r}. Reload the page.")
        return self._tasks[name]

    def _induction(self, name: str, overrides: Overrides, new_step: str = "") -> Induction:
        task = self._task(name)
        override = overrides.of(name)
        key = digest(name, override, new_step)
        if key not in self._latest:
            settings = digest(task.params)
            if settings not in self._listeners:
                self._listeners[settings] = self.enter_context(open_listener(task.params, self._cache))
            meanings = OverrideIds.read(self._home.ids).meanings(name, override)
            videos = _HurriedVideos(task.load, self._listeners[settings], self._cache, new_step)
            with chdir(task.home):
                self._latest = {key: induce_task(replace(task.material, override=override, meanings=meanings), videos)}
        return self._latest[key]

    def page(self) -> str:
        """Its list of tasks is that of the last run. A task is made anew when it is opened."""
        drawn = {graph.task: Entry.of(graph) for graph in GraphFolder(self._home.graph_folder).graphs.values()}
        entries = [drawn.get(task) or Entry(task, 0, "no graph") for task in self._tasks]
        return page(entries, editing=True)

    def view(self, name: str, new_step: str = "") -> dict[str, object]:
        """A task as it is now, but for the evidence of a `new_step`."""
        stamp = self.stamp()
        home = self._home
        task = self._task(name)
        overrides = read_overrides(self._file)
        override = overrides.of(name)
        induction = self._induction(name, overrides, new_step)
        remarks = unknown_tasks(self._file, overrides, self._tasks)
        if override.early_digest() != task.material.override.early_digest():
            remarks.append(_NEEDS_A_RUN.format(home.command))
        weights = induction.markov_weights(task.params)
        graph = induction.graph and induction.graph_with_edges(weights, task.params.decode)
        in_a_workspace = isinstance(home, Workspace)
        with chdir(task.home):
            entry = task_entry(induction, graph, weights, task.params.decode, home.page_folder, in_a_workspace)
            if graph and isinstance(home, InducedFolder) and not new_step:
                home.publish(graph, entry)
        asked = []
        if graph:
            settled = [step.id for step in graph.steps if step.status_by != "videos"]
            find = StepFinder(induction.names, override.reword)
            answered = [find(answer.step) for answer in override.confirm + override.reject]
            asked = questions(induction.published, induction.library.texts, settled, answered)[:_QUESTIONS]
        return {
            "entry": entry,
            "remarks": remarks,
            "questions": asked,
            "canUndo": bool(self._revisions[name]),
            "inWorkspace": in_a_workspace,
            "stamp": stamp,
        }

    def transcripts(self, name: str) -> dict[str, Sequence[Cue]]:
        """The passages of each of a task's videos that has captions."""
        task = self._task(name)
        videos = task.load([row.video_id for row in task.material.narrated if row.digest])
        return {video.video_id: make_passages(video.cues, task.params.narration) for video in videos}

    def change(self, change: Change) -> dict[str, object]:
        """Gives the new view. The videos are searched for a step that it adds only at the next."""
        task = change.task
        new_step = one_line(change.text) if change.kind == "add" else ""

        def edit(entry: overrides_file.Entry) -> None:
            overrides = read_overrides(self._file)
            induction = self._induction(task, overrides)
            needs_a_video = change.video or change.kind in ("confirm", "reject", "ignore", "include")
            if needs_a_video and all(video.video_id != change.video for video in induction.videos):
                raise ScriptgraphError(f"{task} has no video {change.video!r}. Reload the page.")
            meant = induction.meanings
            reword = {meant.get(f"reword {name}", name): text for name, text in overrides.of(task).reword.items()}
            find = StepFinder(induction.names, reword)
            Editor(induction.library, entry, lambda key, name: find(meant.get(f"{key} {name}", name))).apply(change)

        if isinstance(self._home, InducedFolder):
            self._home.check(task)
        revision = overrides_file.change_tasks(
            self._file, {task: edit}, lambda new: self._induction(task, new, new_step)
        )
        if revision.before != revision.after:
            self._revisions[task].append(revision)
        return self.view(task, new_step)

    def undo(self, task: str) -> dict[str, object]:
        revisions = self._revisions[task]
        if not revisions:
            raise ScriptgraphError("There is nothing to undo.")
        overrides_file.undo(self._file, revisions[-1])
        revisions.pop()
        return self.view(task)
