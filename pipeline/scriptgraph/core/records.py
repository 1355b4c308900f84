"""The values that the packages hand to each other."""

from collections.abc import Iterable
from dataclasses import dataclass

Route = tuple[int, ...]  # step ids in the order done, none twice
Pair = tuple[int, int]

MAX_STEPS = 500
MAX_STEP_LENGTH = 2_000


@dataclass(frozen=True, slots=True)
class Article:
    """One list of steps. The methods or parts of an article are separate records with one title."""

    title: str
    part: str
    steps: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Cue:
    start: float
    end: float
    text: str


@dataclass(frozen=True, slots=True)
class Video:
    video_id: str
    cues: tuple[Cue, ...]
    title: str = ""


@dataclass(frozen=True, slots=True)
class Title:
    """A video's title, or (`listed`) the name of the task that HowTo100M lists it under."""

    video_id: str
    text: str
    listed: bool = False


@dataclass(frozen=True, slots=True)
class Segment:
    """A stretch of video that somebody labelled."""

    task: str
    video_id: str
    start: float
    end: float
    label: str


@dataclass(frozen=True, slots=True)
class Task:
    name: str
    article: str = ""  # the title that a data set names for it
    labels: tuple[str, ...] = ()  # in their usual order


@dataclass(frozen=True, slots=True)
class Step:
    """A step of a library: `text` came from the `place`-th line, counting from 1, of `article`."""

    text: str
    article: str = ""
    place: int = 0
    wordings: tuple[str, ...] = ()  # other ways to say it


@dataclass(frozen=True, slots=True)
class Library:
    task: str
    steps: tuple[Step, ...]
    methods: tuple[Route, ...] = ()  # stretches of article order that describe one way to do the task
    conflicts: tuple[Pair, ...] = ()  # steps that no path holds both of
    notes: tuple[str, ...] = ()  # warnings
    fixed: bool = False  # given by the user or by labels, so never pruned

    @property
    def texts(self) -> tuple[str, ...]:
        return tuple(step.text for step in self.steps)

    def keep(self, kept: Iterable[int]) -> "Library":
        """The library of these steps alone, renumbered in the order given."""
        new = {old: position for position, old in enumerate(kept)}
        methods = (tuple(new[step] for step in method if step in new) for method in self.methods)
        return Library(
            self.task,
            tuple(self.steps[old] for old in new),
            tuple(method for method in methods if method),
            tuple((new[a], new[b]) for a, b in self.conflicts if a in new and b in new),
            self.notes,
            self.fixed,
        )


@dataclass(frozen=True, slots=True)
class Mention:
    """A moment of a video that shows a step."""

    step: int
    start: float
    end: float
    score: float
    text: str


@dataclass(frozen=True, slots=True)
class Grounding:
    """A video's mentions in time order, repeats included. `dropped` says why there are none."""

    task: str
    video_id: str
    mentions: tuple[Mention, ...]
    labelled: bool = False
    title: str = ""
    dropped: str = ""

    @property
    def path(self) -> Route:
        return first_occurrences(mention.step for mention in self.mentions)


@dataclass(frozen=True, slots=True)
class PathSet:
    task: str
    steps: tuple[str, ...]
    paths: tuple[Route, ...] = ()
    linear: tuple[Route, ...] = ()
    conflicts: tuple[Pair, ...] = ()


@dataclass(frozen=True, slots=True)
class Query:
    task: str
    prefix: Route
    steps: tuple[str, ...] | None = None


def first_occurrences(steps: Iterable[int]) -> Route:
    return tuple(dict.fromkeys(steps))
