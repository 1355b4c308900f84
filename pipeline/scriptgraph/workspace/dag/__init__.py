"""The DAG: its stages declared once, dvc.yaml made from that, and workspaces kept in step with the code."""
