"""Where shards run: on this machine's cores, or on a Dask cluster."""

from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor, ThreadPoolExecutor
from contextlib import contextmanager

from threadpoolctl import threadpool_limits

from scriptgraph.core.errors import PassingFault
from scriptgraph.core.files import cores


@contextmanager
def open_executor(scheduler: str | None) -> Iterator[Executor]:
    if scheduler is None:
        threads = ThreadPoolExecutor(cores())
        try:
            # Each core has its own share of the work, on matrices so small that BLAS's threads only wait.
            with threadpool_limits(1, "blas"):
                yield threads
        finally:
            threads.shutdown(cancel_futures=True)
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
