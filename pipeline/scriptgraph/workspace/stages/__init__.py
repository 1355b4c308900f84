"""A module for each stage of dvc.yaml. Each has `run(params)`, which reads, calls the other packages, and writes."""
