"""The graph file. Its JSON Schema is generated from these classes."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

Node = int | Literal["START", "END"]
Kind = Literal["sequential", "optional", "interchangeable", "requires", "alternative", "repeatable"]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True)


class GraphStep(_Part):
    id: int = Field(description="Its position in `steps`.")
    text: str
    videos: int = Field(default=0, description="The videos that show it.")
    article: str = Field(default="", description="Where the text came from; empty for a label or a user's own step.")
    place: int = Field(default=0, description="Its line in that article, from 1.")


class Edge(_Part):
    source: Node
    target: Node
    weight: float = Field(ge=0, le=1, description="The share of decoded paths that take it.")
    weak: bool = Field(default=False, description="Under the threshold, but restored to join a step to START or END.")
    videos: int = Field(default=0, description="The videos that take it.")


class Relation(_Part):
    """The evidence for one claim: `videos` out of the `of` that could have shown it."""

    kind: Kind
    steps: tuple[int, ...]
    videos: int
    of: int
    interval: tuple[float, float] = Field(description="The 95% Wilson interval of that share.")


class GraphFile(_Part):
    """A graph script."""

    format: Literal[1]
    task: str
    videos: int = Field(description="The task's grounded paths, held-out ones included.")
    steps: tuple[GraphStep, ...]
    edges: tuple[Edge, ...]
    optional: tuple[int, ...]
    interchangeable: tuple[tuple[int, int], ...]
    requires: tuple[tuple[int, int], ...] = Field(description="[before, after], transitively reduced.")
    sequential: tuple[tuple[int, int], ...] = ()
    alternatives: tuple[tuple[int, int], ...] = Field(
        default=(), description="People do one or the other, rarely both."
    )
    repeatable: tuple[int, ...] = ()
    relations: tuple[Relation, ...] = ()
    conflicts: tuple[tuple[int, int], ...] = Field(default=(), description="Kept apart whatever the videos say.")
    linear: tuple[tuple[int, ...], ...] = Field(default=(), description="The orders that articles or labels give.")
    notes: tuple[str, ...] = Field(default=(), description="The articles' warnings.")
    caveat: str = Field(default="", description="Says so when there are too few videos to claim relations.")

    @model_validator(mode="after")
    def _ids_are_positions(self) -> Self:
        if [step.id for step in self.steps] != list(range(len(self.steps))):
            raise ValueError("step ids must count up from 0")
        groups = [
            *self.interchangeable,
            *self.requires,
            *self.sequential,
            *self.alternatives,
            *self.conflicts,
            *self.linear,
        ]
        groups += [self.optional, self.repeatable, *(relation.steps for relation in self.relations)]
        named = [step for group in groups for step in group]
        named += [end for edge in self.edges for end in (edge.source, edge.target) if isinstance(end, int)]
        if unknown := [step for step in named if not 0 <= step < len(self.steps)]:
            raise ValueError(f"there is no step {unknown[0]}")
        return self

    @property
    def drawn(self) -> list[int]:
        """The steps that lie on an edge."""
        return sorted({end for edge in self.edges for end in (edge.source, edge.target) if isinstance(end, int)})
