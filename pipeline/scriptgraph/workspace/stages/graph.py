"""Every claim of a graph is made here."""

from collections.abc import Sequence

import numpy as np

from scriptgraph.graph.assembly import build_graph
from scriptgraph.graph.exports import exported, write_exports
from scriptgraph.graph.schema import GraphFile
from scriptgraph.params import Params
from scriptgraph.paths import path_set
from scriptgraph.progress import progress
from scriptgraph.records import Advice
from scriptgraph.storage.cache import Cache
from scriptgraph.storage.disk import replacing
from scriptgraph.storage.versions import result_key
from scriptgraph.workspace import layout
from scriptgraph.workspace.grounded import GroundedTask, read_discoveries, read_grounded
from scriptgraph.workspace.tables import Adjacency, read_table


def graph_of(task: GroundedTask, weights: list[list[float]], advice: Sequence[Advice], params: Params) -> GraphFile:
    library = task.library
    videos = task.published
    review = task.review
    paths = path_set(library, videos)
    return build_graph(paths, np.array(weights), params, library, videos, review.dropped, review.corrections, advice)


def run(params: Params) -> None:
    matrices = {row.task: row.weights for row in read_table(layout.ADJACENCY, Adjacency)}
    advice = {task: found.advice for task, found in read_discoveries().items()}
    cache = Cache(layout.CACHE)
    files = {}

    def drawn(task: GroundedTask, weights: list[list[float]], advice: Sequence[Advice]) -> dict[str, str]:
        return exported(graph_of(task, weights, advice, params), layout.GRAPHS)

    for task in progress(list(read_grounded()), "graphs"):
        if weights := matrices.get(name := task.library.task):
            given = task, weights, advice.get(name, ())
            key = result_key("evidence", given, params.decode, params.relations)
            files[name] = cache.remember(key, dict[str, str], drawn, *given)
    with replacing(layout.GRAPHS) as folder:
        folder.mkdir()
        write_exports(files, folder)
