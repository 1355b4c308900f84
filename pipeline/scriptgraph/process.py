"""Settings of the whole process. The commands make them, and the Python API leaves them alone."""

import gc
import os


def tune_process() -> None:
    """To be called before NumPy is imported."""
    # Modules and tables are many objects that stay, and the default of 700 has them looked over again and again.
    gc.set_threshold(200_000)
    # NumPy, SciPy and torch each have threads. Idle ones would spin for 2^26 cycles, on the cores that the others need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "10")
