"""Graph scripts from how-to articles and videos. The names in `__all__` are the whole public API."""

from typing import TYPE_CHECKING, Any

from scriptgraph.core.errors import ScriptgraphError

if TYPE_CHECKING:
    from scriptgraph.api import (
        Audit,
        AuditedStep,
        Changes,
        Check,
        Graph,
        GraphStep,
        Heard,
        Model,
        NextStep,
        TimeLeft,
        Tracker,
        load_graph,
        load_model,
    )
    from scriptgraph.inducing import induce
    from scriptgraph.workspaces import Workspace, load_workspace

__all__ = [
    "Audit",
    "AuditedStep",
    "Changes",
    "Check",
    "Graph",
    "GraphStep",
    "Heard",
    "Model",
    "NextStep",
    "ScriptgraphError",
    "TimeLeft",
    "Tracker",
    "Workspace",
    "induce",
    "load_graph",
    "load_model",
    "load_workspace",
]
_ELSEWHERE = {"Workspace": "workspaces", "load_workspace": "workspaces", "induce": "inducing"}  # or in `api`


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the command line starts quickly.
    if name not in __all__:
        raise AttributeError(f"module 'scriptgraph' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"scriptgraph.{_ELSEWHERE.get(name, 'api')}"), name)
