"""One module for each stage of dvc.yaml. Each has `run(params)`, which reads, calls the domain code, and writes."""
