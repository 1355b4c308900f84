"""One stage at a time in a workspace, and no stage that outlives whatever ran it."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from scriptgraph.progress import log
from scriptgraph.workspace import layout

FLOW_PID = "SCRIPTGRAPH_FLOW_PID"


def _is_dvc_run(process: psutil.Process) -> bool:
    command = process.cmdline()
    is_dvc = any(Path(word).name == "dvc" for word in command[:3])
    return is_dvc and ("repro" in command or {"exp", "run"} <= set(command))


def dvc_runs() -> list[int]:
    """The ids of the processes that are reproducing this workspace."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if _is_dvc_run(process) and Path(process.cwd()).is_relative_to(Path.cwd()):
                found.append(process.pid)
    return found


def end_with_parents() -> None:
    """Killing `dvc` or a flow leaves its stage running. This ends the stage soon after."""
    watched = []
    for parent in psutil.Process().parents():
        with suppress(psutil.Error):
            if _is_dvc_run(parent) or str(parent.pid) == os.environ.get(FLOW_PID):
                watched.append(parent)

    def watch() -> None:
        with suppress(psutil.Error):
            while all(parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE for parent in watched):
                threading.Event().wait(0.5)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def locked(name: str) -> Iterator[None]:
    """Hold the workspace's lock of this name. The system frees it if the holder dies."""
    layout.PRIVATE.mkdir(exist_ok=True)
    lock = FileLock(layout.PRIVATE / f"{name}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        log.info("Waiting for another %s in this workspace to end", name)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
