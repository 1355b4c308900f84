"""What overrides.yaml says of a task's steps, in step ids. An entry that matches nothing is reported, not obeyed."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import networkx as nx

from scriptgraph.corrections.answers import Answer
from scriptgraph.corrections.overrides import Override, Picture
from scriptgraph.errors import ScriptgraphError
from scriptgraph.params import LibraryParams
from scriptgraph.records import MAX_STEPS, Corrections, Library, Move, Step, first_occurrences
from scriptgraph.steps.library import with_hazards
from scriptgraph.steps.names import StepFinder, named
from scriptgraph.text.instructions import is_optional
from scriptgraph.text.words import did_you_mean, one_line


class Edits(NamedTuple):
    corrections: Corrections
    reworded: dict[int, str]
    merged: dict[int, int]  # into a step that is not merged itself
    dropped: set[int]
    wanted: set[int]  # they stay, however seldom the videos say them
    answers: list[Answer]
    pictures: dict[int, Picture]
    unmatched: list[str]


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


def resolve(override: Override, library: Library, videos: Collection[str]) -> Edits:
    """For a library that `with_added` has made."""
    names = [step.name for step in library.steps]
    where = f"overrides.yaml, {library.task}"
    find = StepFinder(names, override.reword)
    unmatched = list[str]()

    def steps(key: str, *given: str) -> list[int]:
        unmatched.extend(no_such("step", name, names, key) for name in given if find(name) is None)
        return [step for step in map(find, given) if step is not None]

    def check_videos(key: str, *given: str) -> None:
        unmatched.extend(no_such("video", video, videos, key) for video in given if video not in videos)

    def without_circles(pairs: Iterable[Sequence[int]], fault: str) -> nx.DiGraph:
        graph = nx.DiGraph(list(pairs))
        if not nx.is_directed_acyclic_graph(graph):
            raise ScriptgraphError(f"{where}: {fault}. Correct it.")
        return graph

    pairs = (steps("merge", *pair) for pair in override.merge.items())
    merges = {pair[0]: pair[1] for pair in pairs if len(pair) == 2}
    into = without_circles(merges.items(), "`merge` puts a step into itself")
    merged = {step: list(nx.dfs_preorder_nodes(into, step))[-1] for step in merges}

    def standing(key: str, given: Sequence[str]) -> tuple[int, ...]:
        found = steps(key, *given)
        unmatched.extend(
            f"overrides.yaml, {key}: {names[step]!r} is merged into another step, so this no longer applies to it."
            for step in found
            if step in merged
        )
        return tuple(step for step in found if step not in merged)

    for key, given in override.videos:
        check_videos(f"videos.{key}", *given)
    answers = []
    for key in ("reject", "confirm"):
        for entry in getattr(override, key):
            check_videos(key, entry.video)
            if entry.video in videos:
                answers += [Answer(entry.video, step, entry.at, key == "confirm") for step in steps(key, entry.step)]
    reworded = {step: one_line(text) for name, text in override.reword.items() for step in steps("reword", name)}
    required = standing("required", override.required)
    optional = standing("optional", override.optional)
    order = tuple(pair for given in override.order for pair in pairwise(standing("order", given)))
    if both := set(required) & set(optional):
        raise ScriptgraphError(f"{where}: {names[min(both)]!r} is both required and optional. Choose one.")
    ordered = without_circles(order, "`order` puts a step before itself")
    moves = []  # those of a merged step stay, since later moves may rest on them
    for one in override.move:
        given = [one.step, *filter(None, [one.any_order_with]), *one.after]
        if len(set(found := steps("move", *given))) == len(given):
            step, *after = found
            moves.append(Move(step, (), after[0]) if one.any_order_with else Move(step, tuple(after)))
    pictures = {step: one for one in override.pictures for step in steps("pictures", one.step)}
    check_videos("pictures", *(one.video for one in override.pictures if one.video))
    wanted = {*required, *optional, *ordered, *reworded, *merged.values(), *steps("add", *override.add)}
    wanted |= {answer.step for answer in answers if answer.right} | {move.step for move in moves}
    corrections = Corrections(required, optional, order, tuple(moves))
    dropped = set(steps("drop", *override.drop))
    return Edits(corrections, reworded, merged, dropped, wanted, answers, pictures, unmatched)


def edited_library(library: Library, edits: Edits, params: LibraryParams) -> Library:
    """A step that takes in another takes on its lines of the article, and its conflicts."""
    steps = (replace(step, text=edits.reworded.get(at, step.text)) for at, step in enumerate(library.steps))

    def ids(old: Iterable[int]) -> tuple[int, ...]:
        return first_occurrences(edits.merged.get(step, step) for step in old)

    library = with_hazards(replace(library, steps=tuple(steps)), params)
    conflicts = {(min(pair), max(pair)) for pair in map(ids, library.conflicts) if len(pair) == 2}
    lines = tuple(replace(line, steps=ids(line.steps)) for line in library.lines)
    return replace(library, conflicts=tuple(sorted(conflicts)), lines=lines)
