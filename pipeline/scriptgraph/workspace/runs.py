"""The runs of DVC and the flows: no stage outlives its run, and a killed run stops no later one."""

import os
import signal
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

from scriptgraph.errors import ScriptgraphError
from scriptgraph.params import read_yaml
from scriptgraph.progress import log

FLOW_PID = "SCRIPTGRAPH_FLOW_PID"
_DVC_FILES = (Path("dvc.lock"), Path(".dvc/tmp/rwlock"))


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


def mend_dvc_files() -> None:
    """DVC writes these in place, so a kill can leave one empty or cut short. Without them, it runs from the caches."""
    for path in filter(Path.exists, () if dvc_runs() else _DVC_FILES):
        with suppress(ScriptgraphError):
            if path.read_bytes().endswith((b"\n", b"}")) and isinstance(read_yaml(path), dict):
                continue
        log.warning("A run that was killed has left %s damaged, so it is removed", path)
        path.unlink()


def _end_with(parent: psutil.Process) -> None:
    with suppress(psutil.Error):
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    os.kill(os.getpid(), signal.SIGTERM)


def end_with_parents() -> None:
    """Killing `dvc` or a flow leaves its stage running. This ends the stage soon after."""
    for parent in psutil.Process().parents():
        with suppress(psutil.Error):
            if _is_dvc_run(parent) or str(parent.pid) == os.environ.get(FLOW_PID):
                threading.Thread(target=_end_with, args=[parent], daemon=True).start()
