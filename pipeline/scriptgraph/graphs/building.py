"""Putting a task's edges and relations together."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from scriptgraph.core.config import Params
from scriptgraph.core.records import Grounding, Library, PathSet, Step
from scriptgraph.graphs.edges import graph_edges, move_counts
from scriptgraph.graphs.relations import find_relations
from scriptgraph.graphs.schema import GraphFile, GraphStep, Kind


def build_graph(
    task: PathSet, weights: np.ndarray, params: Params, library: Library | None = None, videos: Sequence[Grounding] = ()
) -> GraphFile:
    enough = len(task.paths) >= params.relations.min_videos
    relations = find_relations(task, videos, params.relations) if enough else []
    uses = Counter(step for path in task.paths for step in path)
    steps = library.steps if library else map(Step, task.steps)

    def claimed(kind: Kind) -> Any:
        return tuple(
            found.steps if len(found.steps) > 1 else found.steps[0] for found in relations if found.kind == kind
        )

    too_few = (
        f"Too few videos ({len(task.paths)}) to tell how the steps relate: that takes {params.relations.min_videos}."
    )
    return GraphFile(
        format=1,
        task=task.task,
        videos=len(task.paths),
        steps=tuple(
            GraphStep(id=number, text=step.text, videos=uses[number], article=step.article, place=step.place)
            for number, step in enumerate(steps)
        ),
        edges=graph_edges(
            weights,
            move_counts(task.paths, len(task.steps)),
            params.decode.edge_threshold,
            params.decode.step_threshold,
        ),
        optional=claimed("optional"),
        interchangeable=claimed("interchangeable"),
        requires=claimed("requires"),
        sequential=claimed("sequential"),
        alternatives=claimed("alternative"),
        repeatable=claimed("repeatable"),
        relations=tuple(relations),
        conflicts=task.conflicts,
        linear=task.linear,
        notes=library.notes if library else (),
        caveat="" if enough else too_few,
    )
