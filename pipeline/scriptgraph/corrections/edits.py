"""What overrides.yaml says of a task's steps, in step ids. An entry that matches nothing is reported, not obeyed."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import networkx as nx

from scriptgraph.corrections.overrides import Override, Picture
from scriptgraph.errors import ScriptgraphError
from scriptgraph.params import LibraryParams
from scriptgraph.records import MAX_STEPS, Corrections, Grounding, Library, Move, Pair, Step, first_occurrences
from scriptgraph.steps.library import with_hazards
from scriptgraph.steps.names import StepFinder, named
from scriptgraph.text.instructions import is_optional
from scriptgraph.text.words import did_you_mean, one_line


@dataclass(frozen=True, slots=True)
class Answer:
    """Whether the words at some time say a step. With no time, it is of the whole video."""

    video: str
    step: int
    at: float | None
    right: bool


@dataclass(frozen=True, slots=True)
class Edits:
    corrections: Corrections
    reworded: dict[int, str]
    merged: dict[int, int]  # into a step that is not merged itself
    dropped: frozenset[int]
    wanted: frozenset[int]  # they stay, however seldom the videos say them
    answers: tuple[Answer, ...]
    pictures: dict[int, Picture]
    unmatched: list[str] = field(default_factory=list)


def no_such(kind: str, name: str, among: Collection[str], key: str) -> str:
    return f"overrides.yaml, {key}: there is no {kind} {name!r}.{did_you_mean(name, among)}"


def with_added(library: Library, override: Override) -> Library:
    """Its steps with their names, and then those of `add` that it lacks."""
    library = named(library)
    for text in map(one_line, override.add):
        if StepFinder([step.name for step in library.steps], override.reword)(text) is None:
            library = replace(
                library, steps=(*library.steps, Step(text, optional=is_optional(text), added=True, name=text))
            )
    if len(library.steps) > MAX_STEPS:
        raise ScriptgraphError(f"overrides.yaml, {library.task}: `add` makes over {MAX_STEPS} steps. Take some out.")
    return library


def _to_their_ends(merges: Iterable[Pair], where: str) -> dict[int, int]:
    merged = nx.DiGraph(dict(merges).items())
    if not nx.is_directed_acyclic_graph(merged):
        raise ScriptgraphError(f"{where}: `merge` puts a step into itself. Correct it.")
    return {step: list(nx.dfs_preorder_nodes(merged, step))[-1] for step in merged if merged.out_degree(step)}


def resolve(override: Override, library: Library, videos: Collection[str]) -> Edits:
    """For a library that `with_added` has made."""
    names = [step.name for step in library.steps]
    where = f"overrides.yaml, {library.task}"
    find = StepFinder(names, override.reword)
    unmatched = list[str]()

    def steps(given: Sequence[str], key: str) -> list[int]:
        unmatched.extend(no_such("step", name, names, key) for name in given if find(name) is None)
        return [step for step in map(find, given) if step is not None]

    pairs = (steps(pair, "merge") for pair in override.merge.items())
    merged = _to_their_ends(((pair[0], pair[1]) for pair in pairs if len(pair) == 2), where)

    def standing(given: Sequence[str], key: str) -> tuple[int, ...]:
        found = steps(given, key)
        told = "overrides.yaml, {}: {!r} is merged into another step, so this no longer applies to it."
        unmatched.extend(told.format(key, names[step]) for step in found if step in merged)
        return tuple(step for step in found if step not in merged)

    for key, given in override.videos:
        unmatched += [no_such("video", video, videos, f"videos.{key}") for video in given if video not in videos]
    answers = []
    for key in ("reject", "confirm"):
        for entry in getattr(override, key):
            unmatched += [] if entry.video in videos else [no_such("video", entry.video, videos, key)]
            found = steps([entry.step], key) if entry.video in videos else []
            answers += [Answer(entry.video, step, entry.at, key == "confirm") for step in found]
    reworded = {step: one_line(text) for name, text in override.reword.items() for step in steps([name], "reword")}
    required = standing(override.required, "required")
    optional = standing(override.optional, "optional")
    order = tuple(pair for given in override.order for pair in pairwise(standing(given, "order")))
    if both := set(required) & set(optional):
        raise ScriptgraphError(f"{where}: {names[min(both)]!r} is both required and optional. Choose one.")
    if not nx.is_directed_acyclic_graph(nx.DiGraph(order)):
        raise ScriptgraphError(f"{where}: `order` puts a step before itself. Correct it.")
    moves = []  # those of a merged step stay, since later moves may rest on them
    for one in override.move:
        given = [one.step, *filter(None, [one.any_order_with]), *one.after]
        found = steps(given, "move")
        if len(set(found)) == len(given):
            moves.append(
                Move(found[0], any_order_with=found[1]) if one.any_order_with else Move(found[0], tuple(found[1:]))
            )
    pictures = {step: one for one in override.pictures for step in steps([one.step], "pictures")}
    unmatched += [
        no_such("video", one.video, videos, "pictures") for one in override.pictures if one.video not in ("", *videos)
    ]
    wanted = {*required, *optional, *sum(order, ()), *reworded, *merged.values(), *steps(override.add, "add")}
    wanted |= {answer.step for answer in answers if answer.right} | {move.step for move in moves}
    corrections = Corrections(required, optional, order, tuple(moves))
    dropped = frozenset(steps(override.drop, "drop"))
    return Edits(corrections, reworded, merged, dropped, frozenset(wanted), tuple(answers), pictures, unmatched)


def edited_library(library: Library, edits: Edits, params: LibraryParams) -> Library:
    """A step that takes in another takes on its lines of the article, and its conflicts."""
    steps = [replace(step, text=edits.reworded.get(at, step.text)) for at, step in enumerate(library.steps)]

    def ids(old: Iterable[int]) -> tuple[int, ...]:
        return first_occurrences(edits.merged.get(step, step) for step in old)

    library = with_hazards(replace(library, steps=tuple(steps)), params)
    conflicts = {(min(pair), max(pair)) for pair in map(ids, library.conflicts) if len(pair) == 2}
    lines = tuple(replace(line, steps=ids(line.steps)) for line in library.lines)
    return replace(library, conflicts=tuple(sorted(conflicts)), lines=lines)


def with_merged(video: Grounding, merged: dict[int, int]) -> Grounding:
    """Where both steps were heard in the same words, those count once."""
    if not merged:
        return video
    moments = {}
    for kind in ("mentions", "denials", "candidates"):
        renumbered = (replace(one, step=merged.get(one.step, one.step)) for one in getattr(video, kind))
        moments[kind] = tuple({(one.step, one.start, one.text): one for one in renumbered}.values())
    return replace(video, **moments)  # type: ignore[arg-type]
