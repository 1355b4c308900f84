"""One writer at a time in a folder."""

from pathlib import Path

from filelock import AcquireReturnProxy, FileLock, Timeout

from scriptgraph.progress import log
from scriptgraph.storage.disk import PRIVATE


def locked(name: str, folder: Path = Path()) -> AcquireReturnProxy:
    """Take the folder's lock of this name, for a `with` block. The system frees it if the holder dies."""
    lock = FileLock(folder / PRIVATE / f"{name}.lock")
    try:
        return lock.acquire(blocking=False)
    except Timeout:
        log.info("Waiting for another %s in this workspace to end", name)
        return lock.acquire()
