"""The graph file. Its JSON Schema is generated from these classes."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from typing import Any, Literal, Self

from more_itertools import collapse, map_reduce
from pydantic import BaseModel, Field, model_validator

from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs.files import read_json, stored
from scriptgraph.prediction.edges import Edge
from scriptgraph.procedure.model import PlanFit
from scriptgraph.procedure.relations import Relation
from scriptgraph.procedure.status import Status
from scriptgraph.procedure.tree import Plan, group, leaves, only
from scriptgraph.records import Line, Pair, Route, first_occurrences

_EXPORTED = (".md", ".svg", ".dot", ".mmd", ".graphml")
NOT_ADVICE = "This shows what videos say and do. It is not safety advice."


def clock(seconds: float) -> str:
    """A moment as a player shows it: 4:05, or 1:04:05."""
    minutes, second = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}" if minutes >= 60 else f"{minutes}:{second:02}"


@dataclass(frozen=True, slots=True)
class Clip:
    """A moment that shows a step. `score` is the chance that the step is done there; a label's is 1.

    `chance` is that of its words saying the step. For a denial, both are the chance that they deny it.
    """

    video: str
    start: float | None  # none for a transcript without times
    end: float | None
    text: str
    score: float
    source: str = ""  # its address, or its recording's path in the workspace, where either is known
    chance: float | None = None
    on_screen: bool = False  # its words were read from the picture, and not heard
    seen: bool = False  # the pictures show the step from its start to its end; it has no words


@dataclass(frozen=True, slots=True)
class VideoSeconds:
    """How long a step lasts in edited video, which is seldom how long it takes: the median and the quartiles."""

    usual: float
    low: float
    high: float
    basis: str


@dataclass(frozen=True, slots=True)
class SpokenSeconds:
    """How long narrators say that a step takes: the medians of their least and their most, and the nearest quote."""

    low: float
    high: float
    videos: int
    clip: Clip


@dataclass(frozen=True, slots=True)
class Note:
    """A caution, a tool or material, or an amount. `videos` counts the drafted videos that say it."""

    text: str
    videos: int = 0
    clip: Clip | None = None  # none if it is from the user's own procedure
    step: int | None = None  # that it concerns


def conflict_warnings(conflicts: Sequence[Pair], texts: Sequence[str]) -> tuple[str, ...]:
    others = map_reduce(sorted(conflicts), itemgetter(0), lambda pair: f"“{texts[pair[1]]}”")
    return tuple(f"Never combine “{texts[step]}” with {' or '.join(named)}." for step, named in others.items())


class Still(BaseModel, frozen=True):
    """A frame of a recording that shows a step."""

    video: str
    second: float
    jpeg: str = Field(repr=False, pattern="^[A-Za-z0-9+/=]+$", description="In base64.")


class GraphStep(BaseModel, frozen=True):
    id: int = Field(description="Its position in `steps`.")
    key: str = Field(default="", description="It stays when other steps come or go, and if overrides.yaml rewords it.")
    text: str
    videos: int = Field(default=0, description="The videos in which it was labelled, heard or seen.")
    seen: int = Field(default=0, description="Of those, the ones in which only the pictures show it.")
    article: str = Field(default="", description="The article that the text or the detail came from, if any.")
    place: int = Field(default=0, description="Its line in that article, from 1.")
    detail: str = Field(default="", description="For a label, the article's sentence about it.")
    status: Status = Field(default="unconfirmed", description="`unconfirmed` where the videos do not settle it.")
    status_by: str = Field(default="videos", description="On whose word: `videos`, `author` or `overrides`.")
    dropped: str = Field(default="", description="Why it is no part of the plan, if it is not.")
    discovered: bool = Field(default=False, description="Found in the narration, not in an article.")
    clips: tuple[Clip, ...] = Field(default=(), description="Its surest moments, of those that are sure enough.")
    quote: Clip | None = Field(default=None, description="The one that readers are shown, if any is sure enough.")
    explanations: tuple[Clip, ...] = Field(default=(), description="Words about it, which answer how and why.")
    denied: int = Field(default=0, description="The videos whose narrators skip it or advise against it.")
    denials: tuple[Clip, ...] = Field(default=(), description="Those moments that are sure enough to be shown.")
    hedged: int = Field(default=0, description='The videos that say it with words such as "if you like".')
    left_out: int = Field(default=0, description="The labelled videos that lack it, of those in `could_show`.")
    could_show: int = Field(default=0, description="The labelled videos that neither start after it nor end before it.")
    video_seconds: VideoSeconds | None = None
    stated_seconds: tuple[float, float] | None = Field(default=None, description="Least and most, by its own words.")
    spoken_seconds: SpokenSeconds | None = None
    still: Still | None = None


class Pictures(BaseModel, frozen=True):
    """What the steps look like, and how well that served in videos that were left out of learning it."""

    model: str = Field(description="The image encoder. Empty if the features came in files.")
    revision: str
    judged: int = Field(description="The labelled or heard steps of the videos that taught.")
    right: int = Field(description="Of those, the ones that the pictures alone named rightly.")
    weights: str = Field(repr=False, description="Safetensors, in base64. Empty if the pictures cannot be trusted.")

    @property
    def note(self) -> str:
        trial = f"In videos left out of learning, the pictures told {self.right} of {self.judged} steps rightly."
        return trial if self.weights else f"{trial} They cannot be trusted, so no step is claimed as seen."


class GraphFile(BaseModel, frozen=True):
    """A graph script."""

    format: Literal[1]
    task: str
    videos: int = Field(description="The task's grounded paths, held-out ones included.")
    steps: tuple[GraphStep, ...]
    edges: tuple[Edge, ...]
    optional: tuple[int, ...]
    interchangeable: tuple[Pair, ...]
    requires: tuple[Pair, ...] = Field(description="[before, after], transitively reduced.")
    sequential: tuple[Pair, ...] = ()
    alternatives: tuple[Pair, ...] = Field(default=(), description="People do one or the other, rarely both.")
    repeatable: tuple[int, ...] = ()
    relations: tuple[Relation, ...] = ()
    conflicts: tuple[Pair, ...] = Field(default=(), description="Kept apart whatever the videos say.")
    linear: tuple[Route, ...] = Field(default=(), description="`label_order` if there is one, else the listed order.")
    notes: tuple[str, ...] = Field(default=(), description="Warnings: of the `conflicts`, and the articles' own.")
    advice: tuple[Note, ...] = Field(
        default=(), description="Cautions, each to be read before its step, if it has one."
    )
    needs: tuple[Note, ...] = Field(default=(), description="Tools and materials, with their amounts.")
    amounts: tuple[Note, ...] = Field(default=(), description="The amounts, settings and times of steps.")
    methods: tuple[Route, ...] = Field(default=(), description="Of which one would do, by the article's word.")
    disagreements: tuple[str, ...] = Field(default=(), description="Where the videos go against overrides.yaml.")
    caveat: str = Field(default="", description="Says so when there are too few videos to claim relations.")
    plan: Plan | None = Field(default=None, description="Every step once, dropped ones too. Older graphs have none.")
    likeliest_order: tuple[int, ...] = Field(default=(), description="All the steps in one order that the plan allows.")
    varying: tuple[int, ...] = Field(default=(), description="The steps whose place the videos are seen to vary.")
    freed: tuple[int, ...] = Field(default=(), description="The steps that overrides.yaml puts in any order.")
    plan_fit: PlanFit | None = None
    list_trust: float | None = Field(default=None, description="The chance that `linear` is in order, by the videos.")
    visibility: float | None = Field(default=None, description="The share of the videos that show a well-seen step.")
    article: tuple[Line, ...] = Field(default=(), description="The article's lines, and what became of each.")
    article_order: tuple[int, ...] = Field(default=(), description="The steps that the article has, in its order.")
    label_order: tuple[int, ...] = Field(default=(), description="Where the steps are labels, their listed order.")
    pictures: Pictures | None = None

    @model_validator(mode="before")
    @classmethod
    def _statuses_of_an_older_graph(cls, given: Any) -> Any:
        if isinstance(given, dict) and isinstance(given.get("steps"), list) and isinstance(given.get("optional"), list):
            marked = [isinstance(step, dict) and step.get("id") in given["optional"] for step in given["steps"]]
            steps = [{"status": "optional"} | step if mark else step for step, mark in zip(given["steps"], marked)]
            return given | {"steps": steps}
        return given

    @model_validator(mode="after")
    def _ids_are_positions(self) -> Self:
        if [step.id for step in self.steps] != list(range(len(self.steps))):
            raise ValueError("step ids must count up from 0")
        of_steps = self.optional, self.repeatable, self.varying, self.drawn
        of_pairs = self.interchangeable, self.requires, self.sequential, self.alternatives, self.conflicts
        orders = self.linear, self.article_order, self.label_order, self.likeliest_order, self.methods
        parts = [relation.steps for relation in self.relations], [line.steps for line in self.article]
        noted = [note.step or 0 for note in (*self.advice, *self.amounts)]
        named = collapse((of_steps, of_pairs, orders, parts, noted))
        if self.plan is not None and sorted(leaves(self.plan)) != list(range(len(self.steps))):
            raise ValueError("the plan must hold each step once")
        if unknown := [step for step in named if not 0 <= step < len(self.steps)]:
            raise ValueError(f"there is no step {unknown[0]}")
        return self

    @property
    def followed_plan(self) -> Plan:
        """The plan without the dropped steps. For a graph that has none, its listed order."""
        whole = self.plan
        if whole is None:
            whole = group("sequence", first_occurrences((*sum(self.linear[:1], ()), *range(len(self.steps)))))
        kept = only(whole, lambda step: not self.steps[step].dropped)
        return whole if kept is None else kept

    @property
    def planned(self) -> list[int]:
        """The steps of that plan, in its order."""
        return leaves(self.followed_plan)

    @property
    def texts(self) -> tuple[str, ...]:
        return tuple(step.text for step in self.steps)

    @property
    def hazards(self) -> tuple[str, ...]:
        return conflict_warnings(self.conflicts, self.texts)

    @property
    def drawn(self) -> list[int]:
        """The steps that lie on an edge."""
        return sorted({end for edge in self.edges for end in (edge.source, edge.target) if isinstance(end, int)})


def read_graph_file(path: Path) -> GraphFile:
    if path.suffix in _EXPORTED:
        raise ScriptgraphError(f"{path} is only a view of a graph. Give its JSON file, {path.with_suffix('.json')}.")
    return stored(GraphFile, "graph", read_json(path), path)


def read_graphs(path: Path) -> dict[str, GraphFile]:
    files = sorted(path.glob("*.json")) if path.is_dir() else [path]
    return {graph.task: graph for graph in map(read_graph_file, files)}
