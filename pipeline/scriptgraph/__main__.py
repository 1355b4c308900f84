"""The `scriptgraph` command. A stage goes to the run's warm process, if it can, before anything more is imported."""

import gc
import sys

# Modules and tables are many objects that stay. At the default of 700, looking them over is a fifth of a short command.
OBJECTS_BEFORE_COLLECTING = 200_000


def main() -> None:
    gc.set_threshold(OBJECTS_BEFORE_COLLECTING)
    if sys.argv[1:2] == ["stage"]:
        from scriptgraph.workspace.dag.warm import run_warm

        if (code := run_warm(sys.argv[1:])) is not None:
            sys.exit(code)
    from scriptgraph import cli

    try:
        cli.main()
    finally:
        gc.freeze()  # or they are looked over again on the way out


if __name__ == "__main__":
    main()
