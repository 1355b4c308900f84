"""One stage at a time in a workspace."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from scriptgraph.progress import log
from scriptgraph.workspace import layout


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
