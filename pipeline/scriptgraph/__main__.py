"""The `scriptgraph` command. A stage goes to the run's warm process, if it can, before anything more is imported."""

import sys


def main() -> None:
    if sys.argv[1:2] == ["stage"]:
        from scriptgraph.workspace.dag.warm import run_warm

        if (code := run_warm(sys.argv[1:])) is not None:
            sys.exit(code)
    from scriptgraph import cli

    cli.main()


if __name__ == "__main__":
    main()
