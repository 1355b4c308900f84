"""What discovery has found for a task. It follows from the task's videos, its list and the settings alone."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from operator import attrgetter

from scriptgraph.records import Advice, Cue, Grounding, Library, Mention, Pair, Step


@dataclass(frozen=True, slots=True)
class DiscoveredStep:
    text: str
    videos: int  # of those that were drafted
    video_id: str  # that its wording is from
    quote: Cue


@dataclass(frozen=True, slots=True)
class Discovery:
    steps: tuple[DiscoveredStep, ...] = ()  # in their usual order; their ids follow those of the list
    lacking: tuple[DiscoveredStep, ...] = ()  # what many videos do and the article lacks, where that is only reported
    problem: str = ""
    conflicts: tuple[Pair, ...] = ()  # among all of the task's steps
    advice: tuple[Advice, ...] = ()


def with_discovered(library: Library, discovery: Discovery) -> Library:
    if not (found := discovery.steps):
        return library
    library = replace(library, conflicts=tuple(sorted({*library.conflicts, *discovery.conflicts})))
    added = tuple(Step(step.text, discovered=True) for step in found)
    if library.steps:
        return replace(library, steps=library.steps + added)
    placed = tuple(replace(step, place=place) for place, step in enumerate(added, 1))
    return replace(library, steps=placed, methods=(tuple(range(len(placed))),))


def without_offers(library: Library) -> Library:
    """Without the steps that were found beside its list. A draft has no list, and stays whole."""
    listed = tuple(step for step in library.steps if not step.discovered)
    return replace(library, steps=listed, conflicts=()) if listed else library


def with_drafted_moments(videos: Iterable[Grounding], library: Library, discovery: Discovery) -> Iterator[Grounding]:
    """Where the steps are a draft, each is heard where it was written from, and not elsewhere in that video."""
    is_a_draft = len(library.steps) == len(discovery.steps)
    for video in videos:
        drafted = {
            number: Mention(number, step.quote.start, step.quote.end, 1, step.quote.text)
            for number, step in enumerate(discovery.steps)
            if is_a_draft and step.video_id == video.video_id
        }
        if drafted:
            others = video.keeping(lambda moment: moment.step not in drafted)  # noqa: B023 (it is called at once)
            mentions = sorted([*others.mentions, *drafted.values()], key=attrgetter("start"))
            video = replace(others, mentions=tuple(mentions), dropped="")
        yield video
