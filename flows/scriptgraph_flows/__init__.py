"""Prefect flows over the DAG in dvc.yaml. They hold no pipeline logic of their own."""
