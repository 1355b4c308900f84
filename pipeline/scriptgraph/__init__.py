"""Graph scripts from how-to articles and videos. The names in `__all__` are the whole public API."""

from typing import TYPE_CHECKING, Any

from scriptgraph.errors import ScriptgraphError

if TYPE_CHECKING:
    from scriptgraph.api.graphs import Graph, Model, load_graph, load_model
    from scriptgraph.api.inducing import induce
    from scriptgraph.api.workspaces import Workspace, load_workspace
    from scriptgraph.graph.audit import Audit, AuditedStep
    from scriptgraph.graph.comparing import Changes
    from scriptgraph.graph.querying import Check, NextStep
    from scriptgraph.graph.schema import GraphStep
    from scriptgraph.graph.tracker import Heard, TimeLeft, Tracker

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


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the command line starts quickly.
    if name not in __all__:
        raise AttributeError(f"module 'scriptgraph' has no attribute {name!r}")
    from importlib import import_module

    modules = (import_module(f"scriptgraph.api.{module}") for module in ("graphs", "workspaces", "inducing"))
    return next(getattr(module, name) for module in modules if hasattr(module, name))
