"""A task's library, from its articles or from a list of steps."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, chain, pairwise, product
from string import digits

from more_itertools import split_when

from scriptgraph.errors import ScriptgraphError
from scriptgraph.networks.encoder import Embed
from scriptgraph.params import LibraryParams
from scriptgraph.records import MAX_STEP_LENGTH, MAX_STEPS, Article, Library, Line, Pair, Route, Step, first_occurrences
from scriptgraph.steps.wordings import group_wordings
from scriptgraph.text.instructions import (
    clean,
    is_filler,
    is_optional,
    is_precaution,
    is_warning,
    menu_of,
    names_a_method,
    split_methods,
    starts_again,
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


def _rivals(methods: Sequence[Route]) -> tuple[Route, ...]:
    times = Counter(step for method in methods for step in set(method))
    own = tuple(filter(None, (first_occurrences(step for step in method if times[step] == 1) for method in methods)))
    return own if len(own) > 1 else ()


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
    rivals = _rivals([tuple(range(*own)) for part, own in zip(parts, edges) if names_a_method(part.part)])
    order = tuple(range(len(steps)))
    menu = menu_of([step.text for step in steps])
    menus = (menu,) if len(menu) >= _MIN_OWN_OPTIONS else ()
    library = Library(
        task, steps, (order,), notes=notes, needs=parts[0].needs, fixed=True, lines=lines, menus=menus, rivals=rivals
    )
    return with_hazards(library, params)


def library_of_articles(
    task: str, articles: Sequence[Article], rewrites: Mapping[str, str], embed: Embed, params: LibraryParams
) -> Library:
    _check_size(articles)
    found: list[Step] = []
    lines: list[Line] = []
    methods: list[Route] = []
    menus: list[Route] = []
    rivals: list[Route] = []
    notes: list[str] = []
    titles: list[str] = []  # of each step's article
    for article in articles:
        first = len(found)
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
                wordings = (text,) if text in rewrites else ()
                found.append(Step(rewrites.get(text, text), source, place, wordings, optional=is_optional(line)))
        notes += article.warnings
        rivals += [tuple(range(first, len(found)))] if names_a_method(article.part) else []
        texts = [step.text for step in found[first:]]
        titles += [article.title.rstrip(digits)] * len(texts)
        methods += [tuple(first + place for place in stretch) for stretch in split_methods(texts)]
        runs = split_when(menu_of(texts), lambda option, later: later - option > _MENU_GAP)
        menus += [tuple(range(first + run[0], first + run[-1] + 1)) for run in runs if run[2:]]

    texts = [step.text for step in found]
    if not (rivals or menus) and len(set(titles)) == 1:
        worded = {method: [texts[at] for at in method] for method in methods}
        again = (pair for pair in pairwise(methods) if starts_again(worded[pair[0]], worded[pair[1]], task))
        rivals = list(dict.fromkeys(chain(*again)))
    groups = group_wordings(texts, embed, params, titles)
    steps = []
    for group in groups:
        others = {wording for step in group for wording in (texts[step], *found[step].wordings)} - {texts[group[0]]}
        steps.append(replace(found[group[0]], wordings=tuple(sorted(others))))
    merged = {step: number for number, group in enumerate(groups) for step in group}
    library = Library(
        task,
        tuple(steps),
        tuple(first_occurrences(merged[step] for step in method) for method in methods),
        notes=tuple(dict.fromkeys(notes)),
        lines=tuple(replace(line, steps=tuple(merged[step] for step in line.steps)) for line in lines),
        menus=tuple(first_occurrences(merged[step] for step in menu) for menu in menus),
        rivals=_rivals([tuple(merged[step] for step in method) for method in rivals]),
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
