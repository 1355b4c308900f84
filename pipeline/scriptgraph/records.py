"""The values that the packages hand to each other."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar

Route = tuple[int, ...]  # step ids in the order done, none twice
Pair = tuple[int, int]
OfAVideo = TypeVar("OfAVideo", bound=Any)

MAX_STEPS = 500
MAX_STEP_LENGTH = 2_000
MAX_TASK_NAME = 300
# of one video; cells are its passages times the task's steps
MAX_PASSAGES = 200_000
MAX_CELLS = 5_000_000

# Reasons for dropping a video
NOTHING_HEARD = "no step heard"
NO_SPEECH = "no speech"
OFF_TOPIC = "captions are about something else"
NO_STEPS = "the task has no steps"
EXCLUDED = "excluded in overrides.yaml"
IGNORED = "ignored in overrides.yaml"
TOO_LONG = f"over the limit of {MAX_PASSAGES:,} passages, or of {MAX_CELLS:,} passages times steps: split the video"
IN_USE = ("", NOTHING_HEARD, NO_SPEECH)  # what `dropped` says of a video in which more may be found

# Reasons for dropping a step
DROPPED = "dropped in overrides.yaml"
MERGED = "merged into"

VOUCHED_FOR = ("overrides", "labels")  # a video that is found so is used whatever its captions say


@dataclass(frozen=True, slots=True)
class Article:
    """One list of steps. The methods or parts of an article are separate records with one title."""

    title: str
    part: str
    steps: tuple[str, ...]
    own: bool = False  # the user wrote it, so it is kept word for word
    warnings: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()  # the tools, materials and ingredients that it lists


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
    chapters: tuple[Cue, ...] = ()
    timed: bool = True  # if not, the cues' times only keep their order
    folder: str = ""  # of its files, below the folder that was given
    media: str = ""  # the recording to transcribe, where it has no captions
    source: str = ""  # where to watch it: its recording, or an address that its files give
    on_screen: bool = False  # its cues were read from the picture
    has_own_id: bool = False  # its id is its own wherever its files lie, as YouTube's is
    damage: str = ""  # why none of its recording could be read
    features: str = ""  # its .npy file, with a row a second

    @property
    def recording(self) -> str:
        """Its `source`, if that is a file."""
        return self.source if is_a_file(self.source) else ""

    @property
    def speech(self) -> str:
        return " ".join(cue.text for cue in (*self.cues, *self.chapters))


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
    source: str = field(default="", compare=False)


@dataclass(frozen=True, slots=True)
class Task:
    name: str
    article: str = ""  # the title that a data set names for it
    labels: tuple[str, ...] = ()  # in their usual order
    from_the_inbox: bool = False  # only a folder there names it


@dataclass(frozen=True, slots=True)
class Step:
    """A step of a library. It rests on the `place`-th line, counting from 1, of `article`."""

    text: str
    article: str = ""
    place: int = 0
    wordings: tuple[str, ...] = ()  # other ways to say it
    detail: str = ""  # for a label, the article's sentence
    optional: bool = False  # by its author's word
    discovered: bool = False  # found in the narration
    added: bool = False  # in overrides.yaml
    name: str = ""  # what overrides.yaml calls it, which a rewording there does not change


@dataclass(frozen=True, slots=True)
class Line:
    """A line of an article, with the steps that stand for it or the reason that none does."""

    text: str
    article: str
    steps: Route = ()
    dropped: str = ""


@dataclass(frozen=True, slots=True)
class Library:
    """A step's id is its place in `steps`, and stays the same for a whole run."""

    task: str
    steps: tuple[Step, ...]
    methods: tuple[Route, ...] = ()  # stretches of listed order that describe one way to do the task
    conflicts: tuple[Pair, ...] = ()  # steps that no path holds both of
    notes: tuple[str, ...] = ()  # warnings
    fixed: bool = False  # given by the user or by labels, so no step is ever dropped
    lines: tuple[Line, ...] = ()  # the articles, or the user's list, in their own order
    label_order: Route = ()  # where the steps are labels, their usual order
    menus: tuple[Route, ...] = ()  # steps that read like options, of which one would do
    rivals: tuple[Route, ...] = ()  # the article's methods of which one would do, each by the steps that only it has
    needs: tuple[str, ...] = ()  # the tools and materials that its procedure lists

    @property
    def texts(self) -> tuple[str, ...]:
        return tuple(step.text for step in self.steps)

    @property
    def order(self) -> Route:
        """The steps as listed. Those discovered beside an article, or added to it, have no place in its list."""
        listed = [number for number, step in enumerate(self.steps) if not (step.discovered or step.added)]
        return first_occurrences((*self.label_order, *listed)) or sum(self.methods, ())


@dataclass(frozen=True, slots=True)
class Move:
    """Where the user has put a step: straight `after` some steps, which is first if there are none."""

    step: int
    after: tuple[int, ...] = ()
    any_order_with: int | None = None  # in place of `after`


@dataclass(frozen=True, slots=True)
class Corrections:
    """The user's word on a task's procedure."""

    required: tuple[int, ...] = ()
    optional: tuple[int, ...] = ()
    order: tuple[Pair, ...] = ()  # (earlier, later)
    moves: tuple[Move, ...] = ()  # each starts from the plan that those before it have left


@dataclass(frozen=True, slots=True)
class LabelUse:
    """The step that a label stands for, if any, and how the label compares with the article."""

    label: str
    step: int | None
    score: float
    remark: str


@dataclass(frozen=True, slots=True)
class Retrieved:
    task: str
    video_id: str
    title: str
    found_by: str
    digest: str  # of its captions; empty if it has none
    dropped: str = ""
    source: str = ""
    pictures_digest: str = ""  # of its features or its recording; empty if it has neither


@dataclass(frozen=True, slots=True)
class Mention:
    """A moment of a video that shows a step. Unless labelled or `heard`, it is inferred from the steps around it.

    `score` is the chance that the step is being done at that moment, and `chance` that the words there say it.
    """

    step: int
    start: float
    end: float
    score: float
    text: str
    heard: bool = True
    chance: float | None = None  # the paper's rule gives none, and tables before format 3 have none
    seen: bool = False  # found in the pictures: it counts as `heard` does, has no words, and spans the whole step


@dataclass(frozen=True, slots=True)
class Denial:
    """Where a narrator skips a step, or advises against it."""

    step: int
    start: float
    end: float
    chance: float
    text: str
    reason: str = ""  # in an audit, what is wrong with a step that was done wrongly rather than left out


@dataclass(frozen=True, slots=True)
class Advice:
    """What narrators say beside the steps, and one moment at which it is said."""

    text: str
    videos: int
    video_id: str
    quote: Cue
    kind: Literal["caution", "need", "amount"] = "caution"
    step: int | None = None  # that it concerns


@dataclass(frozen=True, slots=True)
class Grounding:
    """A video's mentions in time order, repeats included. `dropped` says why it has no path."""

    task: str
    video_id: str
    mentions: tuple[Mention, ...] = ()
    labelled: bool = False
    title: str = ""
    dropped: str = ""
    held_out: bool = False
    timed: bool = True  # if not, its mentions have an order but no times
    source: str = ""
    denials: tuple[Denial, ...] = ()
    on_screen: bool = False  # its words were read from the picture
    # Each step's best few quotes, heard or not, for a user's answers to weigh anew
    candidates: tuple[Mention, ...] = ()

    @property
    def path(self) -> Route:
        """Inferred steps are left out: they follow from the usual order, so they cannot be evidence for it."""
        return first_occurrences(mention.step for mention in self.mentions if mention.heard)

    def keeping(self, wanted: Callable[[Mention | Denial], bool]) -> "Grounding":
        kept = replace(self, mentions=tuple(filter(wanted, self.mentions)), denials=tuple(filter(wanted, self.denials)))
        return replace(kept, candidates=tuple(filter(wanted, self.candidates))).marked_if_silent()

    def renumbered(self, ids: dict[int, int]) -> "Grounding":
        """Where two steps that get one id were heard in the same words, those count once."""
        if not ids:
            return self
        moments = {}
        for kind in ("mentions", "denials", "candidates"):
            moved = (replace(one, step=ids.get(one.step, one.step)) for one in getattr(self, kind))
            moments[kind] = tuple({(one.step, one.start, one.text): one for one in moved}.values())
        return replace(self, **moments)  # type: ignore[arg-type]

    def marked_if_silent(self) -> "Grounding":
        return self if self.path or self.dropped else replace(self, dropped=NOTHING_HEARD)


@dataclass(frozen=True, slots=True)
class PathSet:
    task: str
    steps: tuple[str, ...]
    paths: tuple[Route, ...] = ()
    linear: tuple[Route, ...] = ()
    conflicts: tuple[Pair, ...] = ()


def first_occurrences(steps: Iterable[int]) -> Route:
    return tuple(dict.fromkeys(steps))


def by_video(records: Iterable[OfAVideo]) -> dict[str, OfAVideo]:
    """By their `video_id`. Of two with one id, the later stays."""
    return {record.video_id: record for record in records}


def is_a_file(source: str) -> bool:
    """Whether a video's source is a recording on this machine, and no address."""
    return bool(source) and "://" not in source
