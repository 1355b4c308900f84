"""The `scriptgraph` command. A stage goes to the run's warm process, if it can, before anything more is imported."""

import gc
import os
import sys


def tune_process() -> None:
    """Before NumPy is imported. These are settings of the whole process, so the Python API leaves them alone."""
    # Modules and tables are many objects that stay, and the default of 700 has them looked over again and again.
    gc.set_threshold(200_000)
    # NumPy, SciPy and torch each have threads. Idle ones would spin for 2^26 cycles, on the cores that the others need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "10")


def main() -> None:
    tune_process()
    if sys.argv[1:2] == ["stage"]:
        from scriptgraph.workspace.dag.warm import run_warm

        if (code := run_warm(sys.argv[1:])) is not None:
            sys.exit(code)
    from scriptgraph import cli

    try:
        cli.main()
    finally:
        gc.freeze()  # or they are all looked over on the way out


if __name__ == "__main__":
    main()
