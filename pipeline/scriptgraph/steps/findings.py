"""What discovery has found for a task. It is kept between runs, so that a new video renames nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from scriptgraph.errors import ScriptgraphError
from scriptgraph.progress import log
from scriptgraph.records import Library, Step


@dataclass(frozen=True, slots=True)
class DiscoveredStep:
    text: str
    thing: str
    videos: int  # that seem to say it
    position: float  # its usual place, from 0 at a video's start to 1 at its end


@dataclass(frozen=True, slots=True)
class Discovery:
    videos: int  # when the steps were first named
    steps: tuple[DiscoveredStep, ...] = ()  # in the order of their ids, which follow those of the article's steps
    lacking: tuple[DiscoveredStep, ...] = ()  # what many videos do and the article lacks, where that is only reported
    problem: str = ""
    basis: str = ""  # a digest of the library and the settings
    cut: tuple[str, ...] = ()  # the steps beyond `discover.max_steps`

    def warn_if_cut(self, task: object) -> None:
        if self.cut:
            log.warning("%s: discover.max_steps leaves out these steps: %s", task, "; ".join(self.cut))

    def or_refuse(self, where: Path) -> tuple[DiscoveredStep, ...]:
        if self.problem:
            raise ScriptgraphError(f"{where}: {self.problem} yourself.")
        self.warn_if_cut(where)
        return self.steps


def with_discovered(library: Library, found: Sequence[DiscoveredStep]) -> Library:
    if not found:
        return library
    added = tuple(Step(step.text, discovered=True) for step in found)
    if library.steps:
        return replace(library, steps=library.steps + added)
    order = tuple(sorted(range(len(found)), key=lambda step: found[step].position))
    placed = (replace(step, place=order.index(at) + 1) for at, step in enumerate(added))
    return replace(library, steps=tuple(placed), methods=(order,))
