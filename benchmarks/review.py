"""Seconds from a change in `scriptgraph review` to its plan, on the real narrated corpus."""

import base64
import gzip
import json
import shutil
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx2

from benchmarks.common import narrated_workspace, show
from scriptgraph.graph.schema import read_graphs
from scriptgraph.workspace import layout
from scriptgraph.workspace.creation import tool_environment


def timed(client: httpx2.Client, task: str) -> dict[str, float]:
    opened = client.get("task", params={"task": task}).json()
    details = json.loads(gzip.decompress(base64.b64decode(opened["entry"]["details"])))
    question = opened["questions"][0]
    keys = [step["key"] for step in details["graph"]["steps"] if not step["dropped"]]
    key = details["graph"]["steps"][question["quote"]["step"]]["key"]
    changes: dict[str, dict[str, Any]] = {
        "confirm": {"video": question["video_id"], "step": key, "at": question["quote"]["start"]},
        "reword": {"step": keys[0], "text": "Begin"},
        "before": {"step": keys[1], "other": keys[0]},
        "ignore": {"video": question["video_id"]},
        "include": {"video": next(one["video_id"] for one in details["videos"] if one["dropped"])},
        "add": {"text": "Clean up afterwards"},
    }
    row = {"videos": details["graph"]["videos"]}
    for kind, fields in changes.items():
        began = time.perf_counter()
        client.post("change", json={"task": task, "kind": kind, **fields}).raise_for_status()
        row[kind] = time.perf_counter() - began
    return row


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        folder = shutil.copytree(narrated_workspace(), Path(scratch, "copy"), symlinks=True)
        graphs = sorted(read_graphs(folder / layout.GRAPHS).values(), key=lambda graph: graph.videos)
        command = ["scriptgraph", "review"]
        with subprocess.Popen(command, cwd=folder, env=tool_environment(), stdout=subprocess.PIPE, text=True) as server:
            try:
                with httpx2.Client(base_url=server.stdout.readline().strip(), timeout=60, trust_env=False) as client:
                    show(
                        "Seconds", {one.task: timed(client, one.task) for one in (graphs[len(graphs) // 2], graphs[-1])}
                    )
            finally:
                server.terminate()
