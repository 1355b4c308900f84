"""A task's library, from its articles or from a list of steps."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from scriptgraph.core.config import LibraryParams
from scriptgraph.core.errors import ScriptgraphError
from scriptgraph.core.records import MAX_STEP_LENGTH, MAX_STEPS, Article, Library, Pair, Route, Step, first_occurrences
from scriptgraph.embedding.encoder import Embed
from scriptgraph.library.cleaning import clean, is_filler, is_warning
from scriptgraph.library.merging import clearest, group_steps, says_the_same
from scriptgraph.library.methods import hazards, menu_conflicts, split_methods

_RESTART_GAP = 4  # a paraphrase this many steps later begins the task again; nearer, it is the same job going on


def with_hazards(library: Library, params: LibraryParams) -> Library:
    named = [" ".join((step.text, *step.wordings)) for step in library.steps]
    return replace(library, conflicts=tuple(sorted({*library.conflicts, *hazards(named, params.never_together)})))


def library_of_steps(task: str, texts: Sequence[str], params: LibraryParams) -> Library:
    """A user's own list, kept word for word and in its order."""
    steps = tuple(Step(text, "", place) for place, text in enumerate(texts, 1))
    library = Library(task, steps, tuple(split_methods(texts)), tuple(sorted(menu_conflicts(texts))), fixed=True)
    return with_hazards(library, params)


def _restarts(task: str, texts: Sequence[str], vectors: np.ndarray, params: LibraryParams) -> list[int]:
    restarts = [0]
    for later, text in enumerate(texts):
        earlier = range(restarts[-1], later - _RESTART_GAP + 1)
        repeats = any(
            says_the_same(task, texts[step], text, vectors[step] @ vectors[later], params) for step in earlier
        )
        if repeats and "again" not in text:
            restarts.append(later)
    return restarts


def library_of_articles(
    task: str, articles: Sequence[Article], rewrites: Mapping[str, str], embed: Embed, params: LibraryParams
) -> Library:
    if (lines := sum(len(article.steps) for article in articles)) > MAX_STEPS:
        raise ScriptgraphError(
            f"its articles hold {lines} steps, over the limit of {MAX_STEPS}: exclude some in overrides.yaml"
        )
    found: list[Step] = []
    notes: list[str] = []
    methods: list[Route] = []
    conflicts: set[Pair] = set()
    for article in articles:
        first, source = len(found), ": ".join(filter(None, (article.title, article.part)))
        for place, line in enumerate(article.steps, 1):
            if len(line) > MAX_STEP_LENGTH:
                raise ScriptgraphError(f"step {place} of {source!r} is over {MAX_STEP_LENGTH} characters: shorten it")
            if is_warning(text := clean(line)):
                notes.append(text)
            elif not is_filler(text):
                found.append(Step(rewrites.get(text, text), source, place, (text,) if text in rewrites else ()))
        if texts := [step.text for step in found[first:]]:
            stretches = split_methods(texts, _restarts(task, texts, embed(texts), params))
            methods += [tuple(first + place for place in stretch) for stretch in stretches]
            conflicts |= {(first + a, first + b) for a, b in menu_conflicts(texts)}

    texts = [step.text for step in found]
    method_of = {step: number for number, method in reversed(list(enumerate(methods))) for step in method}
    groups = (
        group_steps(task, texts, [method_of[step] for step in range(len(found))], embed(texts), params) if found else []
    )
    steps = []
    for group in groups:
        best = found[clearest(group, texts)]
        others = {wording for step in group for wording in (texts[step], *found[step].wordings)} - {best.text}
        steps.append(replace(best, wordings=tuple(sorted(others))))
    merged = {step: number for number, group in enumerate(groups) for step in group}
    library = Library(
        task,
        tuple(steps),
        tuple(first_occurrences(merged[step] for step in method) for method in methods),
        tuple({(min(merged[a], merged[b]), max(merged[a], merged[b])) for a, b in conflicts if merged[a] != merged[b]}),
        tuple(dict.fromkeys(notes)),
    )
    return with_hazards(library, params)
