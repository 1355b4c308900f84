"""Every claim of a graph is made here."""

import numpy as np

from scriptgraph.files.cache import Cache, digest, digest_code
from scriptgraph.files.disk import replacing
from scriptgraph.graph.building import build_graph
from scriptgraph.graph.exports import write_graphs
from scriptgraph.graph.schema import GraphFile
from scriptgraph.params import Params
from scriptgraph.paths import path_set
from scriptgraph.procedure.corrections import resolve
from scriptgraph.progress import progress
from scriptgraph.sources.overrides import Override, read_overrides
from scriptgraph.workspace import layout
from scriptgraph.workspace.grounded import GroundedTask, read_grounded
from scriptgraph.workspace.tables import Adjacency, read_table


def _build(task: GroundedTask, weights: list[list[float]], override: Override, params: Params) -> GraphFile:
    library, videos = task.library, task.published
    corrections, paths = resolve(override, library, videos), path_set(library, videos)
    return build_graph(paths, np.array(weights), params, library, videos, task.review.dropped, corrections)


def run(params: Params) -> None:
    matrices = {row.task: row.weights for row in read_table(layout.ADJACENCY, Adjacency)}
    cache, overrides, graphs = Cache(layout.CACHE), read_overrides(layout.OVERRIDES), []
    for task in progress(list(read_grounded()), "graphs"):
        if weights := matrices.get(task.library.task):
            override = overrides.of(task.library.task)
            key = digest(digest_code(__name__), task, weights, override, params.decode, params.relations)
            graphs.append(cache.remember(key, GraphFile, _build, task, weights, override, params))
    with replacing(layout.GRAPHS) as folder:
        folder.mkdir()
        write_graphs(graphs, folder)
