"""The two flows: run the DAG, and take in new videos."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import networkx as nx
import pandas as pd
from prefect import flow, get_run_logger, task
from prefect.artifacts import create_markdown_artifact, create_table_artifact
from prefect.cache_policies import NONE
from prefect.states import State

from scriptgraph.errors import PassingFault, ScriptgraphError
from scriptgraph.graph.comparison import changes_in_words
from scriptgraph.graph.schema import GraphFile, read_graphs
from scriptgraph.inputs.files import read_json
from scriptgraph.params import Params, edit_params, load_params
from scriptgraph.storage.locks import locked
from scriptgraph.workspace import layout
from scriptgraph.workspace.entry import open_workspace
from scriptgraph.workspace.results import unpublished_paths
from scriptgraph_flows import dag

WORKSPACE = "SCRIPTGRAPH_WORKSPACE"
_FIRST_STAGE = "version"  # it always runs, and tells the others what has changed
_LAST_GROUNDING_STAGE = "ground"
_Results = tuple[dict[str, Any], dict[str, GraphFile]]


def _without_traceback(record: logging.LogRecord) -> bool:
    """Prefect logs a traceback with every failure. For bad input, the message is all that a user needs."""
    if record.exc_info and isinstance(error := record.exc_info[1], ScriptgraphError):
        record.msg = str(error)
        record.args = ()
        record.exc_info = None
    return True


for _logger in ("prefect.flow_runs", "prefect.task_runs", "prefect.engine"):
    logging.getLogger(_logger).addFilter(_without_traceback)


def _may_pass(_task: Any, _run: Any, state: State) -> bool:
    return isinstance(state.data, PassingFault)


_retried: Any = task(retries=3, retry_delay_seconds=[5, 30, 120], retry_condition_fn=_may_pass, cache_policy=NONE)


@_retried
def status() -> set[str]:
    return dag.stale_stages(get_run_logger().info)


@_retried
def stage(name: str) -> None:
    dag.dvc(["repro", "--single-item", name], get_run_logger().info)


def _reproduce(target: str | None) -> list[str]:
    """One task for each stage that is stale or follows a stale one. Returns those stages."""
    graph = dag.stage_graph(target)
    stage.with_options(task_run_name=_FIRST_STAGE)(_FIRST_STAGE)
    stale = status() - {_FIRST_STAGE}
    due = [name for name in nx.topological_sort(graph) if stale & {name, *nx.ancestors(graph, name)}]
    for name in due:
        stage.with_options(task_run_name=name)(name)
    get_run_logger().info("%d stages were stale", len(due))
    return due


def _results() -> _Results:
    """The metrics and graphs on disk. Damaged ones are about to be made again, so they count as absent."""
    try:
        return pd.json_normalize(read_json(layout.METRICS)).astype(object).iloc[0].to_dict(), read_graphs(layout.GRAPHS)
    except ScriptgraphError:
        return {}, {}


def _publish_text(key: str, text: str) -> None:
    get_run_logger().info("%s", text)
    create_markdown_artifact(re.sub(r"(?m)^", "    ", text), key)  # a code block, so that titles stay text


def _publish_changes(before: _Results) -> None:
    metrics, graphs = _results()
    if metrics:
        rows = [{"metric": name, "before": before[0].get(name), "now": value} for name, value in metrics.items()]
        create_table_artifact(rows, "metrics")
    _publish_text("graph-changes", changes_in_words(before[1], graphs))


@contextmanager
def _in_turn() -> Iterator[Params]:
    os.chdir(os.environ.get(WORKSPACE, "."))
    layout.require_workspace()
    with locked("flow"):
        yield open_workspace()


@flow
def induce(target: str | None = None, overrides: dict[str, Any] | None = None) -> None:
    """Run the DAG.

    Args:
        target: The last stage to run. By default, all run.
        overrides: Values to write to params.yaml first, such as {"decode.edge_threshold": 0.2}. They may not change
            where data is sent.
    """
    with _in_turn() as params:
        dag.stage_graph(target)  # a wrong target changes nothing
        if overrides:
            wanted = load_params(layout.PARAMS, overrides)
            if (wanted.llm, wanted.cluster) != (params.llm, params.cluster):
                raise ScriptgraphError("`llm` and `cluster` say where data is sent. Change them in params.yaml itself.")
            edit_params(layout.PARAMS, overrides)
        before = _results()
        _reproduce(target)
        _publish_changes(before)


@flow
def reground() -> None:
    """Ground what is new in data/inbox, and train again once enough paths are new."""
    with _in_turn() as params:
        before = _results()
        ran = _reproduce(_LAST_GROUNDING_STAGE)
        changes, share = unpublished_paths()
        retrain = share > params.reground.retrain_share
        lines = [
            f"Grounding ran {len(ran)} stages." if ran else "Nothing new.",
            f"{share:.1%} of the paths differ from those behind the graphs; training "
            + ("follows." if retrain else f"waits for more than {params.reground.retrain_share:.1%}."),
            *changes[:200],
            *([f"and {len(changes) - 200} more"] if len(changes) > 200 else []),
            *(f"unreadable: {fault}" for fault in read_json(layout.INBOX_REPORT)["unreadable"]),
        ]
        _publish_text("new-videos", "\n".join(lines))
        if retrain:
            _reproduce(None)
            _publish_changes(before)
