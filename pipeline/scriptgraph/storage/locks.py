"""One writer at a time in a folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from scriptgraph.progress import log
from scriptgraph.storage.disk import PRIVATE


@contextmanager
def locked(name: str, folder: Path = Path()) -> Iterator[None]:
    """Hold the folder's lock of this name. The system frees it if the holder dies."""
    (folder / PRIVATE).mkdir(exist_ok=True)
    lock = FileLock(folder / PRIVATE / f"{name}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        log.info("Waiting for another %s in this workspace to end", name)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
