"""What induction makes of one task: its evidence, and its graph."""

from dataclasses import dataclass, field

import numpy as np

from scriptgraph.graph.schema import GraphFile
from scriptgraph.params import DecodeParams, Params
from scriptgraph.paths import move_counts, move_shares, path_set
from scriptgraph.prediction.edges import graph_edges
from scriptgraph.prediction.training import markov_adjacency
from scriptgraph.procedure.support import without_dropped
from scriptgraph.records import Grounding, Library, PathSet
from scriptgraph.steps.findings import Discovery


@dataclass(frozen=True, slots=True)
class Induction:
    library: Library  # as the user has corrected it
    videos: list[Grounding] = field(default_factory=list)
    dropped: tuple[str, ...] = ()  # for each step, why it is left out of the graph; empty if it is not
    graph: GraphFile | None = None  # without edges; none if no video shows a step
    discovery: Discovery = field(default_factory=Discovery)
    problem: str = ""  # why there are no steps
    remarks: tuple[str, ...] = ()  # on corrections that fit nothing
    meanings: dict[str, str] = field(default_factory=dict)  # of the ids in overrides.yaml
    heard_and_labelled: tuple[tuple[Grounding, Grounding], ...] = ()  # of the videos with both narration and labels
    knowledge: str = ""  # as in `Hearing`

    @property
    def published(self) -> list[Grounding]:
        """The videos without their mentions of dropped steps."""
        return without_dropped(self.videos, self.dropped)

    @property
    def names(self) -> list[str]:
        """What overrides.yaml calls each step."""
        return [step.name for step in self.library.steps]

    def paths(self, videos: list[Grounding], labelled: bool) -> PathSet:
        """Those of the labelled ones among the videos, or of the narrated ones."""
        return path_set(self.library, (video for video in videos if video.labelled == labelled))

    def markov_weights(self, params: Params) -> np.ndarray:
        """The share of paths that make each move, by a `markov` that is fitted on this task alone."""
        videos = self.published
        if not any(video.path for video in videos):
            return move_shares((), len(self.library.steps))
        return markov_adjacency(self.paths(videos, labelled=True), self.paths(videos, labelled=False), params)

    def graph_with_edges(self, weights: np.ndarray, params: DecodeParams) -> GraphFile:
        """The whole graph, given a path model's `weights`."""
        assert self.graph
        observed = move_counts(path_set(self.library, self.published).paths, len(self.library.steps))
        return self.graph.model_copy(update={"edges": graph_edges(weights, observed, params)})
