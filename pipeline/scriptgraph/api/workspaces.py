"""The public API of a workspace: its results as tables, and one more video against what it has learned."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from scriptgraph.api.graphs import Files, StrPath, as_paths
from scriptgraph.errors import ScriptgraphError
from scriptgraph.graph.audit import departures
from scriptgraph.graph.queries import Rules
from scriptgraph.graph.schema import GraphFile, read_graph_file
from scriptgraph.grounding.aligner.task_model import TaskModel
from scriptgraph.grounding.given_videos import as_record, open_videos
from scriptgraph.grounding.narration import align_videos
from scriptgraph.inputs.files import read_json
from scriptgraph.records import Library, first_occurrences
from scriptgraph.steps.library import library_of_steps
from scriptgraph.steps.names import key_of, names_of
from scriptgraph.text.titles import slugs, task_key
from scriptgraph.text.words import did_you_mean
from scriptgraph.workspace import layout
from scriptgraph.workspace.migrations import stored_claims, stored_params
from scriptgraph.workspace.tables import open_table

_STEP = ("task", "step", "text", "status", "dropped", "discovered", "videos", "video_seconds")
_MENTION = ["task", "video_id", "step", "text", "start", "end", "score", "heard", "labelled", "quote"]
_EVIDENCE = ["task", "video_id", "step", "text", "start", "end", "chance", "verdict", "quote"]
_PATH = ("task", "video_id", "title", "labelled", "held_out", "path", "dropped")


class Workspace:
    """A workspace after `dvc repro`. Get one from `load_workspace`. Nothing here changes it."""

    def __init__(self, root: Path, settings: dict[str, Any]) -> None:
        layout.require_workspace(root)
        self._root = root
        # A few videos need no cluster.
        self._params = stored_params(root, settings | {"cluster.scheduler": None})

    def _graph_files(self, pattern: str = "*") -> list[Path]:
        folder = self._root / layout.GRAPHS
        if not folder.is_dir():
            raise ScriptgraphError(f"{self._root} has no graphs. Run `dvc repro` in it or, if that is running, wait.")
        return sorted(folder.glob(f"{pattern}.json"))

    def _graph(self, task: str) -> GraphFile:
        for pattern in (f"{slugs([task])[task]}*", "*"):  # the first spares reading every graph
            graphs = {graph.task: graph for graph in map(read_graph_file, self._graph_files(pattern))}
            if found := [graph for name, graph in graphs.items() if task_key(name) == task_key(task)]:
                return found[0]
        raise ScriptgraphError(f"{self._root} has no graph for {task!r}.{did_you_mean(task, graphs)}")

    def steps(self) -> pd.DataFrame:
        rows = (
            dict(step)
            | {"task": graph.task, "step": step.id, "video_seconds": step.video_seconds and step.video_seconds.usual}
            for graph in map(read_graph_file, self._graph_files())
            for step in graph.steps
        )
        return pd.DataFrame(rows, columns=_STEP)

    def mentions(self) -> pd.DataFrame:
        """The evidence without its denials."""
        claims = pd.DataFrame(stored_claims(self._root), columns=[*_EVIDENCE, "score"])
        claims["heard"] = claims.verdict != "inferred"
        claims["labelled"] = claims.verdict == "labelled"
        return claims.query("verdict != 'denied'").reset_index(drop=True)[_MENTION]

    def evidence(self) -> pd.DataFrame:
        """A row for each time that a video's step is heard, denied, labelled or inferred."""
        return pd.DataFrame(stored_claims(self._root), columns=_EVIDENCE)

    def paths(self) -> pd.DataFrame:
        steps = self.mentions().query("heard").groupby(["task", "video_id"]).step
        paths = {video: first_occurrences(own) for video, own in steps}
        videos = pd.DataFrame(open_table(self._root / layout.GROUNDINGS).read().to_pylist(), columns=_PATH)
        return videos.assign(path=[paths.get(video, ()) for video in zip(videos.task, videos.video_id)])

    def event_log(self, task: str) -> pd.DataFrame:
        """The labelled and heard mentions that have times, under the column names of the XES standard."""
        mentions = self.mentions()
        events = mentions[(mentions.task == self._graph(task).task) & mentions.heard & mentions.start.notna()]
        log = {"case:concept:name": events.video_id, "concept:name": events.text}
        for name, side in {"time:timestamp": "start", "start_timestamp": "start", "end_timestamp": "end"}.items():
            log[name] = pd.to_datetime(events[side].astype(float), unit="s", utc=True)
        return pd.DataFrame(log).reset_index(drop=True)

    def _known(self, graph: GraphFile, encoder_revision: str) -> Library | TaskModel:
        """What the task has learned or, if it has had no narrated video, just its steps."""
        texts = graph.texts
        file = self._root / layout.LEARNED / layout.task_model_file(graph.task)
        plain = replace(library_of_steps(graph.task, texts, self._params.library), methods=graph.linear)
        if not file.exists() or self._params.narration.method == "paper":
            return plain
        model = TaskModel.from_bytes(file.read_bytes(), file)
        learned_with = read_json(self._root / layout.LEARNED / "encoder.json")["revision"]
        learned = list(map(key_of, names_of(model.background.library.texts)))
        keys = [step.key or key_of(name) for step, name in zip(graph.steps, names_of(texts))]
        if learned[: len(keys)] != keys[: len(learned)] or learned_with != encoder_revision:
            raise ScriptgraphError(
                f"{self._root}: its steps or its encoder have changed since its graphs. Run `dvc repro`."
            )
        return model if len(learned) > max(graph.planned) else plain  # it has learned nothing of a later step

    def ground(self, task: str, videos: Files) -> list[dict[str, Any]]:
        """The records of `scriptgraph ground` in the graph's step ids, each with how it `departs` from the plan."""
        graph = self._graph(task)
        rules = Rules(graph)
        with open_videos(as_paths(videos), self._params) as (given, listener):
            found = align_videos(given, self._known(graph, listener.encoder.revision), listener).videos
        kept = (video.keeping(lambda mention: mention.step in rules.order) for video in found)
        return [as_record(video) | {"departs": departures(video, rules)} for video in kept]


def load_workspace(folder: StrPath = ".") -> Workspace:
    return Workspace(Path(folder), {})
