"""The runs of DVC and the flows, which no stage may outlive."""

import os
import signal
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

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


def running_parents() -> list[psutil.Process]:
    """The DVC run and the flow that started this process, the nearest first."""
    found = []
    for parent in psutil.Process().parents():
        with suppress(psutil.Error):
            if _is_dvc_run(parent) or str(parent.pid) == os.environ.get(FLOW_PID):
                found.append(parent)
    return found


def is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    return False


def end_with(parents: list[psutil.Process]) -> None:
    """Killing `dvc` or a flow leaves its stage running. This ends the stage soon after."""

    def watch() -> None:
        while all(map(is_alive, parents)):
            time.sleep(0.5)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, daemon=True).start()
