"""Graph scripts from how-to articles and videos. The names in `__all__` are the whole public API."""

from typing import TYPE_CHECKING, Any

from scriptgraph.core.errors import ScriptgraphError

if TYPE_CHECKING:
    from scriptgraph.api import Changes, Check, Graph, Model, NextStep, load_graph, load_model

__all__ = ["Changes", "Check", "Graph", "Model", "NextStep", "ScriptgraphError", "load_graph", "load_model"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the command line starts quickly.
    if name not in __all__:
        raise AttributeError(f"module 'scriptgraph' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module("scriptgraph.api"), name)
