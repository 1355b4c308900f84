"""Where work runs: on this machine's cores, on its GPU, or on a Dask cluster."""

import ctypes
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from sysconfig import get_path
from typing import TypeVar

from more_itertools import sliced, stagger
from threadpoolctl import threadpool_limits

from scriptgraph.errors import PassingFault, ScriptgraphError
from scriptgraph.progress import log

T = TypeVar("T")
_FEWEST_SHARES = 4
_GPU_DRIVERS = ("/dev/nvidiactl", "/dev/dxg")  # NVIDIA's, and that of WSL
_setting = "auto"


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
            client.run(use_device, _setting)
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


def use_device(setting: str) -> None:
    """Say where every network of this process runs: `auto`, `cpu`, `cuda` or `mps`."""
    global _setting
    _setting = setting


def device_setting() -> str:
    return _setting


def working_device() -> str:
    """Where networks run: `cuda` or `mps` if a trial there has worked, and else `cpu`."""
    return _tried_device(_setting)


@cache
def _tried_device(setting: str) -> str:
    may_have_a_gpu = sys.platform == "darwin" or any(map(os.path.exists, _GPU_DRIVERS))
    if setting == "cpu" or (setting == "auto" and not may_have_a_gpu):
        return "cpu"  # without the seconds that importing torch takes
    import torch

    name = setting
    if setting == "auto":
        name = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    try:
        ones = torch.ones(2, 2, device=name)
        (ones @ ones).sum().item()
    except (RuntimeError, AssertionError) as error:  # a build without CUDA raises the second
        cause = str(error).partition("\n")[0]
        if setting != "auto":
            raise ScriptgraphError(f"Networks cannot run on {name} ({cause}). Set `device` to auto or cpu.") from None
        log.warning("The GPU does not work (%s), so networks run on the CPU", cause)
        return "cpu"
    return name


def has_bfloat16(device: str) -> bool:
    """Whether it has instructions for half precision, which is then twice as fast. Emulated, it is slower."""
    import torch

    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)


def open_in_ctranslate2(name: str, setting: str, open_on: Callable[[str], T]) -> T:
    """A model on the GPU, if the setting allows that and it works, and else on the CPU.

    Args:
        name: What messages call the model.
        setting: That of `device`.
        open_on: Opens it on `cuda` or `cpu`. On a GPU it must also run it once: a missing library shows only then.
    """
    from ctranslate2 import get_cuda_device_count

    if setting == "cuda" or (setting == "auto" and get_cuda_device_count()):
        try:
            # CTranslate2 asks for cuBLAS by name, and pip puts it where the loader does not look.
            for library in sorted(Path(get_path("platlib")).glob("nvidia/cublas/lib/libcublas*.so.12"), reverse=True):
                ctypes.CDLL(str(library), ctypes.RTLD_GLOBAL)  # cublasLt first, which cublas needs
            return open_on("cuda")
        except (RuntimeError, ValueError, OSError) as error:
            if setting == "cuda":
                raise ScriptgraphError(
                    f"{name} cannot run on the GPU ({error}). Set `device` to auto or cpu."
                ) from None
            log.warning("%s cannot run on the GPU (%s), so it runs on the CPU", name, error)
    return open_on("cpu")


def ahead(work: Iterable[T], count: int) -> Iterator[T]:
    """The items, each only once `count` later ones have been drawn. If drawing one starts it, so many run at once."""
    return (item for item, _ in stagger(work, (0, count), longest=True))  # type: ignore[misc]
