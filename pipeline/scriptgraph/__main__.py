"""The `scriptgraph` command. Its process is set up before NumPy is imported; the Python API leaves that alone."""

import gc
import os


def main() -> None:
    # Modules and tables are many objects that stay, and the default of 700 has them looked over again and again.
    gc.set_threshold(200_000)
    # NumPy, SciPy and torch each have threads. Idle ones would spin for 2^26 cycles, on the cores that the others need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "10")
    from scriptgraph import cli

    try:
        cli.main()
    finally:
        gc.freeze()  # or the collector looks over every object on the way out


if __name__ == "__main__":
    main()
