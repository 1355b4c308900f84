"""The `scriptgraph` command. A stage goes to the run's warm process, if it can, before anything more is imported."""

import gc
import sys

from scriptgraph.process import tune_process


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
        gc.freeze()  # or the collector looks over every object on the way out


if __name__ == "__main__":
    main()
