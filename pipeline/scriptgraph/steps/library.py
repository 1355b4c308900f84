"""A task's library, from its articles or from a list of steps."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, chain, pairwise, product
from operator import itemgetter
from string import digits

from more_itertools import map_reduce, split_when

from scriptgraph.errors import ScriptgraphError
from scriptgraph.networks.encoder import Embed
from scriptgraph.params import LibraryParams
from scriptgraph.records import MAX_STEP_LENGTH, MAX_STEPS, Article, Library, Line, Pair, Route, Step
from scriptgraph.steps.wordings import merged_ids
from scriptgraph.text.instructions import (
    clean,
    is_filler,
    is_optional,
    is_precaution,
    is_warning,
    menu_of,
    names_a_method,
    rival_methods,
)
from scriptgraph.text.words import stems, words

_A_WARNING = "it is a warning, and stands among the notes"
# `Bleached paper` holds no bleach, and nor does `a bleach-free cleaner` or `soap instead of bleach`.
_NOT_USED = re.compile(
    r"\w+ed\b|\w+-free\b|\b(?:non-|(?:no|not|without|instead of|rather than) (?:using )?)\w+", re.IGNORECASE
)
_MIN_OWN_OPTIONS = 4  # in a user's list, three may well be tools that are all needed
_MENU_GAP = 3  # options of an article that are so near take in the steps between them


def with_hazards(library: Library, params: LibraryParams) -> Library:
    named = [" ".join((step.text, *step.wordings)) for step in library.steps]
    return replace(library, conflicts=tuple(sorted({*library.conflicts, *hazards(named, params.never_together)})))


def library_of_steps(task: str, texts: Sequence[str], params: LibraryParams) -> Library:
    return library_of_procedures(task, [Article("", "", tuple(texts), own=True)], params)


def _source(article: Article, task: str = "") -> str:
    """wikiHow's table glues the number of a part to its title, as in `How to Make Pancakes1`."""
    counted = re.fullmatch(r"(.*[^\d\s])(\d\d?)", article.title)
    is_a_part = counted and not article.own and not task[-1:].isdigit() and words(article.title)[-1] not in words(task)
    title = f"{counted[1]}, part {counted[2]}" if counted and is_a_part else article.title
    return ": ".join(filter(None, (title, article.part)))


def _check_size(articles: Sequence[Article]) -> None:
    if (lines := sum(len(article.steps) for article in articles)) > MAX_STEPS:
        raise ScriptgraphError(
            f"its articles hold {lines} steps, over the limit of {MAX_STEPS}: exclude some in overrides.yaml"
        )
    for article in articles:
        for place, line in enumerate(article.steps, 1):
            if len(line) > MAX_STEP_LENGTH:
                raise ScriptgraphError(
                    f"step {place} of {_source(article)!r} is over {MAX_STEP_LENGTH} characters: shorten it"
                )


def library_of_procedures(task: str, parts: Sequence[Article], params: LibraryParams) -> Library:
    """A user's own steps, every one, word for word and in their order."""
    _check_size(parts)
    steps = tuple(
        Step(text, _source(part), place, optional=is_optional(text))
        for part in parts
        for place, text in enumerate(part.steps, 1)
    )
    warnings = [step.text for step in steps if is_warning(step.text)]
    notes = tuple(dict.fromkeys(chain(warnings, *(part.warnings for part in parts))))
    lines = tuple(Line(step.text, step.article, (number,)) for number, step in enumerate(steps))
    edges = pairwise(accumulate((len(part.steps) for part in parts), initial=0))
    rivals = tuple(tuple(range(*own)) for part, own in zip(parts, edges) if names_a_method(part.part))
    order = tuple(range(len(steps)))
    menu = menu_of([step.text for step in steps])
    menus = (menu,) if len(menu) >= _MIN_OWN_OPTIONS else ()
    library = Library(
        task, steps, (order,), notes=notes, needs=parts[0].needs, fixed=True, lines=lines, menus=menus, rivals=rivals
    )
    return with_hazards(library, params)


def _choices(steps: Sequence[Step], task: str) -> tuple[tuple[Route, ...], tuple[Route, ...]]:
    """The menus and the rival methods among one article's steps."""
    texts = [step.text for step in steps]
    runs = split_when(menu_of(texts), lambda option, later: later - option > _MENU_GAP)
    menus = tuple(tuple(range(run[0], run[-1] + 1)) for run in runs if run[2:])
    parts = map_reduce(range(len(steps)), lambda step: steps[step].article, reducefunc=tuple)
    named = [own for source, own in parts.items() if names_a_method(source.partition(": ")[2])]
    return menus, tuple(named or ([] if menus else rival_methods(texts, task)))


def library_of_articles(
    task: str, articles: Sequence[Article], rewrites: Mapping[str, str], embed: Embed, params: LibraryParams
) -> Library:
    """The first article's steps, and then those of further ones that are not the same steps in other words.

    Args:
        task: Its name.
        articles: Each part of each article, the chosen article first.
        rewrites: Shorter wordings, by the cleaned line.
        embed: Gives the vectors that suggest which steps are the same.
        params: The thresholds for that, and the substances that must not meet.
    """
    _check_size(articles)
    found: list[Step] = []
    lines: list[Line] = []
    notes: list[str] = []
    titles: list[str] = []  # of each step's article
    for article in articles:
        source = _source(article, task)
        for place, line in enumerate(article.steps, 1):
            text = clean(line)
            dropped = _A_WARNING if is_warning(text) else "it names no action" if is_filler(text) else ""
            lines.append(Line(text or line, source, () if dropped else (len(found),), dropped))
            if dropped == _A_WARNING:
                notes.append(text)
            elif is_precaution(line) and not is_precaution(text):  # in an aside, which the step has lost
                notes.append(line)
            if not dropped:
                found.append(Step(rewrites.get(text, text), source, place, (text,), optional=is_optional(line)))
                titles.append(article.title.rstrip(digits))
        notes += article.warnings

    merged = merged_ids([step.text for step in found], titles, embed, params)
    steps = []
    for first, *others in map_reduce(zip(merged, found), itemgetter(0), itemgetter(1)).values():
        wordings = {step.wordings[0] for step in (first, *others)} - {first.text}
        steps.append(replace(first, wordings=tuple(sorted(wordings))))
    by_article = map_reduce(zip(titles, merged), itemgetter(0), itemgetter(1), tuple)
    menus, rivals = _choices([step for step, title in zip(found, titles) if title == titles[0]], task)
    library = Library(
        task,
        tuple(steps),
        tuple(by_article.values()),
        notes=tuple(dict.fromkeys(notes)),
        lines=tuple(replace(line, steps=tuple(map(merged.__getitem__, line.steps))) for line in lines),
        menus=menus,
        rivals=rivals,
    )
    return with_hazards(library, params)


def hazards(steps: Sequence[str], never_together: Mapping[str, Sequence[str]]) -> set[Pair]:
    """The pairs of steps that name substances which must not meet."""
    said = [set() if is_warning(step) else stems(_NOT_USED.sub("", step)) for step in steps]

    def naming(substance: str) -> list[int]:
        wanted = stems(_NOT_USED.sub("", substance) or substance)
        return [place for place, words in enumerate(said) if wanted <= words]

    substances = ((one, other) for one, others in never_together.items() for other in others)
    pairs = (pair for one, other in substances for pair in product(naming(one), naming(other)))
    return {(min(a, b), max(a, b)) for a, b in pairs if a != b}
