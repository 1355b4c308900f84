"""`scriptgraph mcp`: graphs, the tracker and the audit as tools. Each tool's docstring is what a client is told."""

import json
import threading
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import wraps
from pathlib import Path
from secrets import token_hex
from tempfile import TemporaryDirectory
from typing import Any, Literal

from scriptgraph.api.graphs import Graph
from scriptgraph.cli.conversation import as_record, react
from scriptgraph.errors import ScriptgraphError
from scriptgraph.graph.checklist import to_checklist
from scriptgraph.graph.schema import NOT_ADVICE, GraphFile, read_graphs
from scriptgraph.params import Params
from scriptgraph.storage.disk import to_json
from scriptgraph.text.titles import task_key, task_named
from scriptgraph.tracker.tracker import Heard, Tracker

Record = dict[str, Any]
_MOST_RUNS = 1_000  # the oldest is forgotten, and can be resumed from its state


class Tools:
    def __init__(self, paths: Sequence[Path], params: Params) -> None:
        self._params = params
        self._files: dict[str, GraphFile] = {}
        self._runs: dict[str, tuple[Graph, Tracker]] = {}
        for path in paths:
            for task, file in read_graphs(path).items():
                if self._files.setdefault(task_key(task), file) != file:
                    raise ScriptgraphError(f"{path}: another of the graphs is of {task!r} too. Give only one of them.")
        if not self._files:
            raise ScriptgraphError(f"{paths[0]}: no graph here. Give a graph's JSON file, or reports/graphs.")

    def _file(self, task: str) -> GraphFile:
        return self._files[task_key(task_named(task, [file.task for file in self._files.values()]))]

    def _report(self, run: str, heard: Heard) -> Record:
        graph, tracker = self._runs[run]
        record = as_record(heard, tracker)
        texts = {
            step: graph.steps[step]
            for kind in ("done", "undone", "skipped", "unsure", "chosen", "next", "missed")
            for step in record[kind]
        }
        return {"run": run, **record, "texts": texts, "state": tracker.to_json()}

    def list_tasks(self) -> Record:
        """The tasks that have a plan, each with the number of videos behind it."""
        return {"tasks": [{"task": file.task, "videos": file.videos} for file in self._files.values()]}

    def get_plan(self, task: str) -> Record:
        """A task's steps, their plan of sequences, free orders and choices, its warnings, and a checklist."""
        file = self._file(task)
        steps = [step.model_dump(include={"id", "text", "status", "videos"}) for step in file.steps if not step.dropped]
        return {"steps": steps, "plan": Graph(file).plan, "warnings": file.notes, "checklist": to_checklist(file)}

    def get_evidence(self, task: str, step: int | str) -> Record:
        """The counts, clips, denials and times behind a step, which is named by its id or in any words."""
        return Graph(self._file(task)).step(int(step) if str(step).isdecimal() else step).model_dump(exclude={"still"})

    def start_run(self, task: str) -> Record:
        """Start following one person through a task. Gives the `run` to pass to `hear`, and the `next` steps."""
        return self.resume_run(task, Graph(self._file(task)).track().to_json())

    def resume_run(self, task: str, state: str | Record) -> Record:
        """Go on from the `state` that any earlier reply gave, even one from before this server started."""
        graph = Graph(self._file(task), self._params)
        run = token_hex(4)
        self._runs[run] = graph, graph.track(state if isinstance(state, str) else json.dumps(state))
        if len(self._runs) > _MOST_RUNS:
            del self._runs[next(iter(self._runs))]
        return self._report(run, Heard())

    def hear(self, run: str, remark: str) -> Record:
        """Pass on the person's own words, or a step's id to mark it, or `undo`. Gives the changes and any `reply`."""
        if run not in self._runs:
            raise ScriptgraphError(f"There is no run {run!r}. Call start_run, or resume_run with its last state.")
        return self._report(run, react(self._runs[run][1], remark.strip()))

    def audit_transcript(self, task: str, transcript: str, format: Literal["txt", "vtt", "srt"] = "txt") -> Record:
        """Which of a task's steps a transcript says, denies or has out of order. Steps are often missed or misheard."""
        with TemporaryDirectory() as folder:
            file = Path(folder, f"transcript.{format}")
            file.write_text(transcript, "utf-8", "replace")
            return asdict(Graph(self._file(task), self._params).audit(file)[0])


def make_server(paths: Sequence[Path], params: Params) -> Any:
    try:
        from mcp.server import MCPServer
        from mcp.server.mcpserver.exceptions import ToolError
    except ImportError:
        raise ScriptgraphError("This needs the `mcp` extra. In a clone, run: pip install '.[mcp]'") from None
    tools = Tools(paths, params)
    turn = threading.Lock()
    server = MCPServer(
        "scriptgraph", instructions=f"Plans of what people do in how-to videos. {NOT_ADVICE}", log_level="WARNING"
    )

    def offer(tool: Callable[..., Record]) -> None:
        @wraps(tool)
        def call(**arguments: Any) -> Record:
            try:
                with turn:
                    return dict(json.loads(to_json(tool(**arguments))))
            except ScriptgraphError as error:  # the client is told nothing of any other kind of error
                raise ToolError(str(error)) from None

        server.add_tool(call)

    for name in vars(Tools):
        if not name.startswith("_"):
            offer(getattr(tools, name))
    return server
