"""Where work runs: on this machine's cores, on its GPU, or on a Dask cluster."""

import os
import shutil
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from more_itertools import sliced
from threadpoolctl import threadpool_limits

from scriptgraph.errors import PassingFault

T = TypeVar("T")
_FEWEST_SHARES = 4


@contextmanager
def open_threads(count: int) -> Iterator[Executor]:
    """After a fault, what has not begun is dropped."""
    threads = ThreadPoolExecutor(count)
    try:
        yield threads
    finally:
        threads.shutdown(cancel_futures=True)


@contextmanager
def open_executor(scheduler: str | None) -> Iterator[Executor]:
    if scheduler is None:
        # Each core has its own share of the work, on matrices so small that BLAS's threads only wait.
        with open_threads(cores()) as threads, threadpool_limits(1, "blas"):
            yield threads
        return

    from distributed import Client, KilledWorker
    from distributed.client import ClosedClientError
    from distributed.comm import CommClosedError

    try:
        client = Client(scheduler, timeout=20)
    except (OSError, ValueError) as error:
        raise PassingFault(f"No Dask scheduler at {scheduler}. Start it, or set cluster.scheduler to null.") from error
    try:
        with client:
            yield client.get_executor(pure=False)
    except KilledWorker as error:
        raise PassingFault(f"Dask workers at {scheduler} keep dying. See their logs, then run again.") from error
    except (CancelledError, ClosedClientError, CommClosedError) as error:
        raise PassingFault(f"The Dask scheduler at {scheduler} was lost. Start it, then run again.") from error


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_shares(items: Sequence[T], most: int) -> list[Sequence[T]]:
    """Of at most so many each. A small job too is cut up, so that it does not fall to one core."""
    return list(sliced(items, min(len(items) // _FEWEST_SHARES + 1, most)))


def best_device() -> str:
    """`cuda`, `mps` or `cpu`. Where no GPU is possible, this spares the seconds that importing torch takes."""
    if sys.platform != "darwin" and not shutil.which("nvidia-smi") and not Path("/dev/nvidiactl").exists():
        return "cpu"
    import torch

    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"


def ahead(work: Iterable[T], count: int) -> Iterator[T]:
    """The items, each only once `count` later ones have been drawn. If drawing one starts it, so many run at once."""
    started: deque[T] = deque()
    for item in work:
        started.append(item)
        if len(started) > count:
            yield started.popleft()
    yield from started
