"""What discovery has found for a task. It follows from the task's videos, its list and the settings alone."""

from dataclasses import dataclass, replace
from pathlib import Path

from scriptgraph.errors import ScriptgraphError
from scriptgraph.progress import log
from scriptgraph.records import Advice, Library, Pair, Step


@dataclass(frozen=True, slots=True)
class DiscoveredStep:
    text: str
    videos: int  # that name it in so many words
    position: float  # its usual place, from 0 at a video's start to 1 at its end


@dataclass(frozen=True, slots=True)
class Discovery:
    steps: tuple[DiscoveredStep, ...] = ()  # in the order of their ids, which follow those of the article's steps
    lacking: tuple[DiscoveredStep, ...] = ()  # what many videos do and the article lacks, where that is only reported
    problem: str = ""
    cut: tuple[str, ...] = ()  # the steps beyond `discover.max_steps`
    conflicts: tuple[Pair, ...] = ()  # among all of the task's steps
    advice: tuple[Advice, ...] = ()

    def warn_if_cut(self, task: object) -> None:
        if self.cut:
            log.warning("%s: discover.max_steps leaves out these steps: %s", task, "; ".join(self.cut))

    def or_refuse(self, where: Path) -> "Discovery":
        if self.problem:
            raise ScriptgraphError(f"{where}: {self.problem} yourself.")
        self.warn_if_cut(where)
        return self


def with_discovered(library: Library, discovery: Discovery) -> Library:
    if not (found := discovery.steps):
        return library
    library = replace(library, conflicts=tuple(sorted({*library.conflicts, *discovery.conflicts})))
    added = tuple(Step(step.text, discovered=True) for step in found)
    if library.steps:
        return replace(library, steps=library.steps + added)
    order = tuple(sorted(range(len(found)), key=lambda step: found[step].position))
    placed = (replace(step, place=order.index(at) + 1) for at, step in enumerate(added))
    return replace(library, steps=tuple(placed), methods=(order,))
