"""A workspace under review: each task as overrides.yaml has it now, by the code that `dvc repro` runs."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from scriptgraph.corrections import overrides_file
from scriptgraph.corrections.changes import Change, Editor
from scriptgraph.corrections.overrides import Override, Overrides, read_overrides
from scriptgraph.errors import ScriptgraphError
from scriptgraph.graph.schema import GraphFile, read_graphs
from scriptgraph.params import Params
from scriptgraph.paths import path_set
from scriptgraph.prediction.training import markov_adjacency
from scriptgraph.procedure.questions import questions
from scriptgraph.report.page import Entry, entry_of, entry_without_graph, page, task_details
from scriptgraph.steps.findings import Discovery
from scriptgraph.steps.names import StepFinder
from scriptgraph.storage.cache import digest
from scriptgraph.workspace import layout, parents
from scriptgraph.workspace.correcting import Corrector, uncorrected_tasks
from scriptgraph.workspace.grounded import GroundedTask, read_discoveries, read_reviews
from scriptgraph.workspace.stages.graph import graph_of

_QUESTIONS = 50
_NEEDS_A_RUN = "overrides.yaml has new articles, labels, steps, pins or exclusions, which show only after `dvc repro`."


def _stamp(path: Path) -> int:
    return path.stat().st_mtime_ns if path.exists() else 0


class Review:
    def __init__(self, params: Params) -> None:
        self._params = params
        self._revisions = defaultdict[str, list[overrides_file.Revision]](list)
        self._load()

    def _load(self) -> None:
        self._run = _stamp(layout.GROUNDED / "videos.json")
        self._tasks = {task.library.task: task for task, _ in uncorrected_tasks()}
        self._discoveries = read_discoveries()
        self._at_the_run = {review.task: review.learned_with for review in read_reviews()}
        self._correct = Corrector(self._params)
        self._correct.captions  # noqa: B018 (it opens them now, since a run would take them away)
        self._latest: tuple[str, GroundedTask, list[list[float]], GraphFile | None] | None = None
        self.recordings = {video.source for task in self._tasks.values() for video in task.videos}

    def close(self) -> None:
        self._correct.close()

    def stamp(self) -> str:
        """Changes with overrides.yaml, and after a run."""
        if _stamp(layout.GROUNDED / "videos.json") not in (0, self._run) and not parents.dvc_runs():
            self.close()
            self._load()
        return digest(self._run, _stamp(layout.OVERRIDES))

    def _corrected(self, name: str, overrides: Overrides) -> tuple[GroundedTask, list[list[float]], GraphFile | None]:
        if name not in self._tasks:
            raise ScriptgraphError(f"There is no task {name!r}. Reload the page.")
        key = digest(name, overrides.of(name))
        if not self._latest or self._latest[0] != key:
            task = self._correct(self._tasks[name], overrides.of(name))
            weights = []
            graph = None
            sides = ([video for video in task.published if video.labelled == side] for side in (True, False))
            labelled, narrated = (path_set(task.library, side) for side in sides)
            if labelled.paths or narrated.paths:
                weights = markov_adjacency(labelled, narrated, self._params).tolist()
                graph = graph_of(task, weights, self._discoveries.get(name, Discovery()).advice, self._params)
            self._latest = key, task, weights, graph
        return self._latest[1:]

    def page(self) -> str:
        """Its list of tasks is that of the last run. A task is made anew when it is opened."""
        graphs = read_graphs(layout.GRAPHS) if layout.GRAPHS.exists() else {}
        entries: list[Entry] = [
            entry_of(graphs[name], "")
            if name in graphs
            else entry_without_graph(task.library, task.problem, task.videos, "")
            for name, task in self._tasks.items()
        ]
        return page(entries, editing=True)

    def view(self, name: str, every_threshold: bool = False) -> dict[str, object]:
        stamp = self.stamp()
        overrides = read_overrides(layout.OVERRIDES)
        task, weights, graph = self._corrected(name, overrides)
        is_stale = task.review.learned_with != self._at_the_run.get(name)
        videos = task.published
        remarks = [*task.review.remarks, *[_NEEDS_A_RUN] * is_stale]
        details = task_details(graph, weights, videos, self._params.decode, layout.PAGE.parent, True, every_threshold)
        if graph:
            entry = entry_of(graph, details, remarks)
            settled = [one.id for one in graph.steps if one.status_by != "videos"]
        else:
            entry = entry_without_graph(task.library, task.problem, videos, details, remarks)
            settled = []
        asked = questions(videos, task.library.texts, settled)[:_QUESTIONS] if graph else []
        return {"entry": entry, "questions": asked, "canUndo": bool(self._revisions[name]), "stamp": stamp}

    def transcript(self, video_id: str) -> list[object]:
        return [passage for passage in self._correct.passages(video_id) if passage.text]

    def change(self, change: Change) -> None:
        name = change.task

        def edit(entry: overrides_file.Entry) -> None:
            overrides = read_overrides(layout.OVERRIDES)
            task = self._corrected(name, overrides)[0]
            if change.kind in ("confirm", "reject", "ignore", "include") and all(
                video.video_id != change.video for video in task.videos
            ):
                raise ScriptgraphError(f"{name} has no video {change.video!r}. Reload the page.")
            Editor(task.library, entry, self._finder(task, overrides.of(name))).apply(change)

        revision = overrides_file.change_tasks({name: edit}, lambda overrides: self._corrected(name, overrides))
        self._revisions[name] += [revision] * (revision.before != revision.after)

    def _finder(self, task: GroundedTask, override: Override) -> Callable[[str, str], int | None]:
        names = [step.name for step in task.library.steps]
        name = task.library.task
        ids = self._correct.ids
        find = StepFinder(names, ids.by_name(name, override, names)[0].reword)
        return lambda key, given: find(ids.name(name, override, names, key, given))

    def undo(self, task: str) -> None:
        if not (revisions := self._revisions.get(task)):
            raise ScriptgraphError("There is nothing to undo.")
        overrides_file.undo(revisions[-1])
        revisions.pop()
