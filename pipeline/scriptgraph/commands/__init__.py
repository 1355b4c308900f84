"""What the commands outside the DAG do. `cli` only parses arguments, so that `--help` is quick."""
