"""The public API: ask a graph or a model what comes next, in your own words."""

import json
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import networkx as nx

from scriptgraph.graph.audit import Audit
from scriptgraph.graph.comparison import Changes, compare
from scriptgraph.graph.drawing import to_svg
from scriptgraph.graph.exports import to_networkx
from scriptgraph.graph.queries import Check, NextStep, Rules, check_path, graph_scorer
from scriptgraph.graph.schema import GraphFile, GraphStep, read_graph_file
from scriptgraph.params import Params, load_params
from scriptgraph.prediction.model_folder import FittedModel, read_model
from scriptgraph.prediction.scorers import Scorer
from scriptgraph.prediction.search import predict
from scriptgraph.reader.listener import reader_of_remarks
from scriptgraph.reader.step_names import find_path, find_step
from scriptgraph.records import Route
from scriptgraph.storage.disk import to_json
from scriptgraph.tracker.tracker import Tracker

Done = Iterable[str | int]  # steps in the order done, each in free words or as an id
if TYPE_CHECKING:
    from scriptgraph.api.segments import Segmentation

StrPath = str | PathLike[str]
Files = Iterable[StrPath] | StrPath  # or folders of them


def as_paths(files: Files) -> list[Path]:
    return [Path(files)] if isinstance(files, str | PathLike) else list(map(Path, files))


def _ask(scorer: Scorer, steps: Sequence[str], path: Route) -> tuple[list[NextStep], Route]:
    answer = predict(scorer, [path], load_params().predict.beams)[0]
    ranked = zip(answer.next, answer.probabilities)
    following = [NextStep(step, steps[step], chance) for step, chance in ranked if chance]
    return following, () if answer.finished > 0.5 else answer.completion


class Graph:
    """A graph script. Get one from `induce` or `load_graph`."""

    def __init__(self, file: GraphFile, params: Params | None = None) -> None:
        self._file = file
        self._params = params or load_params()
        self._rules = Rules(file)
        self.task = file.task
        self.warnings = file.notes
        self.steps = file.texts  # a step's id is its position
        self.optional = file.optional
        self.interchangeable = file.interchangeable
        self.requires = file.requires
        self.alternatives = file.alternatives

    @property
    def plan(self) -> Any:
        """A step id, or `{"kind": "sequence" | "any_order" | "one_of", "parts": [...]}`; without dropped steps."""
        return json.loads(to_json(self._rules.plan))

    def step(self, step: int | str) -> GraphStep:
        """All that the graph file holds of a step: its status, clips, durations and more."""
        return self._file.steps[find_step(step, self.steps)]

    def track(self, state: str | None = None) -> Tracker:
        """Follow one person, from the start or from a `Tracker.to_json()`."""
        return Tracker(self._rules, reader_of_remarks(self._params), state)

    def _repr_svg_(self) -> str:
        return to_svg(self._file)

    def to_networkx(self) -> nx.DiGraph:
        """Nodes are step ids, `START` and `END`, each with its `text`. Edges have `weight`, `weak` and `videos`."""
        return to_networkx(self._file)

    def _path(self, done: Done) -> Route:
        return find_path(done, self.steps, self._rules.step_ids)

    def next_steps(self, done: Done = ()) -> list[NextStep]:
        """The steps that may come next, likeliest first."""
        return _ask(graph_scorer(self._rules), self.steps, self._path(done))[0]

    def complete(self, done: Done = ()) -> list[str]:
        """The rest of the task. It holds every step that is left and is not known to be optional."""
        path = self._path(done)
        likely = _ask(graph_scorer(self._rules), self.steps, path)[1]
        return [self.steps[step] for step in self._rules.completed(path, likely)]

    def check(self, done: Done, *, finished: bool = True) -> Check:
        """Missing and misordered steps. Unless `finished`, a step is missing only if a later one needed it."""
        return check_path(self._rules, self._path(done), finished)

    def audit(self, videos: Files) -> list[Audit]:
        """For each caption file or recording, which steps are heard, denied or unheard, and which are out of order."""
        from scriptgraph.api.audits import audit_files

        return audit_files(self._file, as_paths(videos), self._params)

    def segment(self, videos: Files) -> "list[Segmentation]":
        """For each recording or .npy file of features, when each step is seen."""
        from scriptgraph.api.segments import segment_files

        return list(segment_files(self._file, as_paths(videos)))

    def compare(self, newer: "Graph") -> Changes:
        return compare(self._file, newer._file)


class Model:
    """A trained path model. Get one from `load_model`."""

    def __init__(self, fitted: FittedModel) -> None:
        self._fitted = fitted

    @property
    def tasks(self) -> dict[str, tuple[str, ...]]:
        """The tasks that it was trained on, with their steps."""
        return {name: task.steps for name, task in self._fitted.tasks.items()}

    def _ask(self, task: str, done: Done, steps: Sequence[str] | None) -> tuple[list[NextStep], list[str]]:
        library = self._fitted.library_for(self._fitted.folder, task, tuple(steps) if steps else None)
        following, rest = _ask(self._fitted.scorer(library), library.steps, find_path(done, library.steps))
        return following, [library.steps[step] for step in rest]

    def next_steps(self, task: str, done: Done = (), *, steps: Sequence[str] | None = None) -> list[NextStep]:
        """The steps that may come next, likeliest first. Give `steps` for a task that it has not seen."""
        return self._ask(task, done, steps)[0]

    def complete(self, task: str, done: Done = (), *, steps: Sequence[str] | None = None) -> list[str]:
        """The rest of the task; nothing, if it is more likely finished than not."""
        return self._ask(task, done, steps)[1]


def load_graph(path: StrPath, *, settings: dict[str, Any] | None = None) -> Graph:
    """A stored graph. `settings` are those of `-S`, by dotted key, for its audits and trackers."""
    return Graph(read_graph_file(Path(path)), load_params(None, settings))


def load_model(folder: StrPath) -> Model:
    return Model(read_model(Path(folder)))
