"""Time, peak memory and growth of each feature, through the interfaces that users call, beside the release.

Cold is a new process with no results cached. Warm is the same again: with the cache filled, or in the process that is
running. Models are fetched and converted beforehand. Growth is a row's time over its time at the size before.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from argparse import ArgumentParser
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from itertools import product
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import httpx2
import pandas as pd

import scriptgraph
from benchmarks.common import CORPUS, DATA, RELEASED, ROOT, init_corpus, json_lines, released_code, run, watched
from scriptgraph.inputs.subtitles import to_vtt
from scriptgraph.records import Cue
from scriptgraph.storage.disk import write_text
from scriptgraph.text.titles import bare_title, task_key
from scriptgraph.workspace.creation import tool_environment
from scriptgraph_flows.dag import process_group

Cost = dict[str, float]
Rows = Iterator[tuple[str, Cost]]

TASK = "Change a Tire"
NARRATION = DATA / "narration/change-a-tire"
STEPS = NARRATION / "steps.txt"
GRAPH = "listed/change-a-tire.json"
_CORPUS_TASKS = {"a middling task": "Make Scrambled Eggs in a Microwave", "the largest task": "Make a Sushi Roll"}
_REMARKS = 7
_NOT_OK = 3  # the exit code of an audit that finds a fault
_PYTHON = "import sys\nfor line in sys.stdin:\n    exec(line)\n    print(flush=True)"
_LINE = "{:<58}{:>7}{:>9}{:>6}{:>8}{:>10}{:>6}{:>8}{:>7}"


@contextmanager
def started(*command: object, cwd: str = ".") -> Iterator[subprocess.Popen[str]]:
    """A process to talk to. Its log is shown only if something fails."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        Path("log").open("w") as log,
        process_group(list(map(str, command)), cwd=cwd, env=tool_environment(), stderr=log, **pipes) as process,
    ):
        try:
            yield process
        except Exception:
            print(Path("log").read_text(), file=sys.stderr)
            raise


def command(*words: object, cwd: str = ".") -> Cost:
    with started(*words, cwd=cwd) as process:
        cost = watched(process.pid, process.communicate, None if cwd == "." else Path(cwd).resolve())
        if process.returncode not in (0, _NOT_OK):
            raise subprocess.CalledProcessError(process.returncode, process.args)
    return cost


def ask(process: subprocess.Popen[str], line: str) -> str:
    print(line, file=process.stdin, flush=True)
    if not (answer := process.stdout.readline()):
        raise EOFError(f"{process.args} gave no answer to {line!r}")
    return answer


def typical(process: subprocess.Popen[str], tell: Callable[[str], object], remarks: Sequence[str]) -> Cost:
    """The median cost of a reply."""
    return pd.DataFrame(watched(process.pid, partial(tell, remark)) for remark in remarks).median().to_dict()


@cache
def narrated() -> list[dict[str, list[Any]]]:
    return list(json.loads((NARRATION / "raw_caption.json").read_text()).values())


def write_video(file: Path, cues: dict[str, list[Any]]) -> None:
    write_text(file, to_vtt(list(map(Cue, cues["start"], cues["end"], map(str, cues["text"])))))


def write_videos(count: int) -> None:
    for number, cues in enumerate(narrated()[:count]):
        write_video(Path(f"videos/How to {TASK} [video{number}].en.vtt"), cues)


def commands(videos: int) -> Rows:
    write_videos(videos)
    induce = ("scriptgraph", "induce", "--task", TASK, "videos", "--out")
    yield "induce with a list, cold", command(*induce, "listed", "--steps", STEPS)
    yield "induce with a list, warm", command(*induce, "listed", "--steps", STEPS)
    yield "induce without a list, cold", command(*induce, "discovered")
    yield "ground", command("scriptgraph", "ground", "--steps", STEPS, "videos")
    trainees = sorted(Path("videos").iterdir())[::4]
    yield "audit, of every fourth video", command("scriptgraph", "audit", GRAPH, *trainees)
    if "export" in run("scriptgraph", "--help").split():  # the release has none
        yield "export to Word", command("scriptgraph", "export", GRAPH, "--out", "plan.docx")


def python(videos: int) -> Rows:
    write_videos(videos)
    induce = f"import scriptgraph; graph = scriptgraph.induce({TASK!r}, 'videos', {str(STEPS)!r}, out='listed')"
    calls = {
        "induce with a list, cold": induce,
        "induce with a list, warm": induce,
        "audit of one video, warm": f"graph.audit('videos/How to {TASK} [video0].en.vtt')",
    }
    with started(sys.executable, "-c", _PYTHON) as process:
        for name, call in calls.items():
            yield name, watched(process.pid, partial(ask, process, call))


def long_task(steps: int) -> list[str]:
    """Write a graph from a list of so many real steps. Gives remarks that report the first of them."""
    texts = list(dict.fromkeys(step for recipe in json_lines("recipes.jsonl") for step in recipe["steps"]))[:steps]
    scriptgraph.induce(TASK, [], texts, out="listed")  # by this code, since the release needs videos
    return [f"okay, I did {text}" for text in texts[: _REMARKS + 1]]


def assistant(steps: int) -> Rows:
    first, *remarks = long_task(steps)
    with started("scriptgraph", "follow", "--json", GRAPH) as process:
        yield "follow, to the first reply, cold", watched(process.pid, partial(ask, process, first))
        yield "follow, a reply, warm", typical(process, partial(ask, process), remarks)

    def request(method: str, **params: object) -> dict[str, Any]:
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return json.loads(ask(process, json.dumps(message)))["result"]

    def tool(name: str, **arguments: object) -> dict[str, Any]:
        return request("tools/call", name=name, arguments=arguments)["structuredContent"]

    def hear(remark: str) -> None:
        tool("hear", run=runs[0], remark=remark)

    def begin() -> None:
        client = {"name": "benchmark", "version": "1"}
        request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        print(json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}), file=process.stdin, flush=True)
        runs.append(tool("start_run", task=TASK)["run"])
        hear(first)

    runs: list[str] = []
    with started("scriptgraph", "mcp", GRAPH) as process:
        yield "MCP, to the first reply, cold", watched(process.pid, begin)
        yield "MCP, a reply, warm", typical(process, hear, remarks)


def repro() -> Cost:
    return command("dvc", "repro", cwd="workspace")


def init(*sources: object) -> None:
    command("scriptgraph", "init", "workspace", "--model", "markov", "--videos", "videos", *sources)


def review(task: str, step: str) -> Rows:
    with started("scriptgraph", "review", cwd="workspace") as server, httpx2.Client(trust_env=False) as client:

        def view() -> None:
            client.get("task", params={"task": task}, timeout=None).raise_for_status()

        def begin() -> None:
            client.base_url = server.stdout.readline().strip()
            view()

        def add() -> None:
            client.post("change", json={"task": task, "kind": "add", "text": step}, timeout=None).raise_for_status()

        yield "review server, to the first task, cold", watched(server.pid, begin)
        answer = watched(server.pid, add)
        yield "review server, adding a step, to the answer", answer
        evidence = watched(server.pid, view)
        yield (
            "review server, adding a step, to its evidence",
            evidence | {"seconds": answer["seconds"] + evidence["seconds"]},
        )


@contextmanager
def prefect_server() -> Iterator[None]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {"PREFECT_HOME": str(Path("../prefect").resolve()), "PREFECT_API_URL": f"http://127.0.0.1:{port}/api"}
    start = ("prefect", "server", "start", "--host", "127.0.0.1", "--port", port, "--analytics-off", "--no-services")
    with patch.dict(os.environ, settings), started(*start) as server:
        while not is_listening(port):
            if server.poll() is not None:
                raise subprocess.CalledProcessError(server.returncode, server.args)
            time.sleep(0.2)
        yield


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return not probe.connect_ex(("127.0.0.1", port))


def workspace(videos: int) -> Rows:
    write_videos(videos)
    write_text(Path("list.md"), f"# {TASK}\n\n" + "".join(f"- {step}\n" for step in STEPS.read_text().splitlines()))
    init("--wikihow", "list.md")
    yield "dvc repro, a full run, cold", repro()
    yield "dvc repro, nothing new, warm", repro()
    write_video(Path(f"workspace/data/inbox/{TASK}/by-dvc.vtt"), narrated()[-1])
    yield "dvc repro, one more video", repro()
    write_video(Path(f"workspace/data/inbox/{TASK}/by-flow.vtt"), narrated()[-2])
    with prefect_server():
        flow = "from scriptgraph_flows.flows import induce; induce()"
        cost = command(sys.executable, "-c", flow, cwd="workspace")
    yield "flow, one more video", cost
    yield from review(TASK, "Put a wedge behind a wheel")


def corpus(_videos: int) -> Rows:
    init_corpus(Path("workspace"), "markov", labelled=False)
    yield "dvc repro, a full run, cold", repro()
    retrieved = pd.read_parquet("workspace/data/grounded/groundings.parquet").query("dropped == ''")
    captions = json.loads((CORPUS / "howto100m/raw_caption.json").read_text())
    for number, (name, task) in enumerate(_CORPUS_TASKS.items()):
        # The corpus has no video to spare, so this is one of the task's without its first cue.
        cues = captions[retrieved[retrieved.task == task].video_id.iloc[0]]
        file = Path(f"workspace/data/inbox/How to {task} [new{number}].en.vtt")
        write_video(file, {field: values[1:] for field, values in cues.items()})
        yield f"dvc repro, one more video for {name}", repro()
    yield from review(_CORPUS_TASKS["the largest task"], "Wet the knife")


def task_names(count: int) -> list[str]:
    """Different names, each of one real article's verb and the rest of another's title."""
    real = {bare_title(title) for title in pd.read_csv(CORPUS / "wikihowAll.csv").title.dropna()}
    verbs, rests = zip(*(title.partition(" ")[::2] for title in real))
    pairs = list(product(sorted(set(verbs)), sorted(set(rests))))
    drawn = map(" ".join, Random(0).sample(pairs, 2 * count))
    return list({task_key(name): name for name in drawn}.values())[:count]


def tasks(count: int) -> Rows:
    write_videos(20)
    write_text(Path("tasks.txt"), "\n".join([TASK, *task_names(count - 1)]))
    init("--tasks", "tasks.txt", "--wikihow", CORPUS / "wikihowAll.csv")
    yield "dvc repro, with 20 videos in all, cold", repro()


@dataclass(frozen=True)
class Group:
    rows: Callable[[int], Rows]
    title: str
    sizes: tuple[int, ...]


GROUPS = {
    "commands": Group(commands, "Commands, by videos", (4, 40)),
    "python": Group(python, "Python, by videos", (4, 40)),
    "assistant": Group(assistant, "The assistant, by steps", (50, 140, 500)),
    "workspace": Group(workspace, "A workspace, by videos", (4, 40)),
    "corpus": Group(corpus, "The real narrated corpus, by videos", (771,)),
    "tasks": Group(tasks, "Tasks that nearly all lack videos, by tasks", (5_000, 50_000)),
}
_BY_DEFAULT = ("commands", "python", "assistant", "workspace")


def rows_by(code: Path, rows: Callable[[int], Rows], size: int) -> Rows:
    """In an empty folder, with every command running that checkout's code."""
    Path("run").mkdir()
    path = os.pathsep.join(str(code / part) for part in ("pipeline", "flows"))
    with chdir("run"), patch.dict(os.environ, PYTHONPATH=path):
        yield from rows(size)
    shutil.rmtree("run")


def convert_models(videos: int) -> Rows:
    write_videos(videos)
    yield "", command("scriptgraph", "discover", "--task", TASK, "videos")
    yield from assistant(_REMARKS + 1)


def figures(cost: Cost | None, before: Cost | None) -> list[str]:
    if not cost:
        return ["", "", ""]
    growth = f"{cost['seconds'] / before['seconds']:.1f}" if before else ""
    return [f"{cost['seconds']:.3f}", f"{cost['peak_gb']:.2f}", growth]


def compare(group: Group, release: Path | None) -> None:
    print("\n" + _LINE.format(group.title, "size", "seconds", "GB", "growth", RELEASED, "GB", "growth", "ratio"))
    ours: dict[str, Cost] = {}
    theirs: dict[str, Cost] = {}
    for size in group.sizes:
        released = dict(rows_by(release, group.rows, size)) if release else {}
        for name, cost in rows_by(ROOT, group.rows, size):
            old = released.get(name)
            ratio = f"{cost['seconds'] / old['seconds']:.2f}" if old else ""
            columns = [*figures(cost, ours.get(name)), *figures(old, theirs.get(name)), ratio]
            print(_LINE.format(name, size, *columns), flush=True)
            ours[name] = cost
        theirs = released


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"of {', '.join(GROUPS)}; by default {', '.join(_BY_DEFAULT)}")
    parser.add_argument("--alone", action="store_true", help="do not run the release")
    given = parser.parse_args()
    if unknown := set(given.groups) - set(GROUPS):
        parser.error(f"there is no group {min(unknown)!r}")
    release = None if given.alone else released_code()
    with TemporaryDirectory() as scratch, chdir(scratch):
        for code in filter(None, (release, ROOT)):
            list(rows_by(code, convert_models, 4))
        for name in given.groups or _BY_DEFAULT:
            compare(GROUPS[name], release)


if __name__ == "__main__":
    main()
