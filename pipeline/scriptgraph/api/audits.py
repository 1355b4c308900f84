"""Auditing files. It stands apart from `Graph`, since neither needs what the other is slow to import."""

from collections.abc import Sequence
from pathlib import Path

from scriptgraph.graph.audit import Audit, audit_video
from scriptgraph.graph.queries import Rules
from scriptgraph.graph.schema import GraphFile
from scriptgraph.grounding.given_videos import hear_each_alone
from scriptgraph.params import Params
from scriptgraph.records import Library, Step


def audit_files(graph: GraphFile, paths: Sequence[Path], params: Params) -> list[Audit]:
    rules = Rules(graph)
    library = Library(graph.task, tuple(Step(step.text) for step in graph.steps))
    return [audit_video(video, rules) for video in hear_each_alone(paths, library, params)]
