"""Reading and running the stages of dvc.yaml, in child processes that end with their parent."""

import json
import os
import re
import signal
import subprocess
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import networkx as nx
from dvc.repo import Repo

from scriptgraph.errors import PASSING_FAULT_EXIT, PassingFault, ScriptgraphError
from scriptgraph.workspace.creation import tool_environment
from scriptgraph.workspace.runs import FLOW_PID, dvc_runs

_GRACE_SECONDS = 10


@contextmanager
def process_group(command: Sequence[str], **options: Any) -> Iterator[subprocess.Popen[str]]:
    process = subprocess.Popen(command, start_new_session=True, text=True, errors="replace", **options)
    try:
        yield process
    finally:
        for ending in (signal.SIGTERM, signal.SIGKILL):
            with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.killpg(process.pid, ending)
                process.wait(_GRACE_SECONDS)


Say = Callable[[str], object]
_PASSING = re.compile(rf"exited with {PASSING_FAULT_EXIT}\b|Unable to acquire lock|is busy, it is being blocked")


def stage_graph(target: str | None) -> nx.DiGraph:
    """The stages that `target` needs, or all. An edge leads from a stage to one that reads its output."""
    with Repo() as repo:
        graph = nx.relabel_nodes(repo.index.graph.reverse(), lambda stage: stage.addressing)
    if target and target not in graph:
        raise ScriptgraphError(f"There is no stage {target!r}. There are: {', '.join(nx.topological_sort(graph))}.")
    return graph.subgraph({target, *nx.ancestors(graph, target)}) if target else graph


def dvc(arguments: list[str], say: Say) -> str:
    """Run DVC once no other run is under way here, passing on its lines as they come. Returns the last of them."""
    if others := dvc_runs():
        say(f"Waiting for the DVC run with process id {others[0]} to end")
    while dvc_runs():
        time.sleep(1)
    environment = tool_environment() | {FLOW_PID: str(os.getpid()), "PYTHONUNBUFFERED": "1"}
    tail: deque[str] = deque(maxlen=12)
    with process_group(["dvc", *arguments], env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as child:
        for line in filter(None, map(str.rstrip, child.stdout or ())):
            tail.append(line)
            say(line)
        if child.wait():
            raise (PassingFault if _PASSING.search("\n".join(tail)) else ScriptgraphError)("\n".join(tail))
    return tail[-1] if tail else ""


def stale_stages(say: Say) -> set[str]:
    return set(json.loads(dvc(["status", "--json"], lambda line: line.startswith("{") or say(line))))
