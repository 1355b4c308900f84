"""Finding the alternative methods that an article runs together, and the steps that exclude each other."""

import re
from collections.abc import Mapping, Sequence
from itertools import product

from scriptgraph.core.records import Pair, Route
from scriptgraph.core.wording import stems

_CLOSING = re.compile(r"(?:^|\band )(?:serve|enjoy|eat)\b", re.IGNORECASE)
_OPTION = re.compile(r"(?:use|utili[sz]e|try)\b", re.IGNORECASE)
_WITH_A_PURPOSE = re.compile(r"\bto (\w+)", re.IGNORECASE)


def option_runs(steps: Sequence[str]) -> list[range]:
    """Stretches such as `Use vinegar`, `Apply lemon juice`, `Try steam`, which read like a menu and not a sequence.

    That is only a guess, so it keeps no step off a path. It gives them no order; videos can make them a choice.
    """
    runs: list[list[int]] = []
    for place, step in enumerate(steps):
        if _OPTION.match(step):
            if runs and place - runs[-1][-1] <= 3:
                runs[-1].append(place)
            else:
                runs.append([place])

    def is_menu(run: list[int]) -> bool:
        # `Use a saw to cut` and `Use glue to join` are tools for different jobs, and both are needed.
        purposes = {found[1].lower() for place in run if (found := _WITH_A_PURPOSE.search(steps[place]))}
        return len(run) >= 3 and len(purposes) <= 1

    return [range(run[0], run[-1] + 1) for run in runs if is_menu(run)]


def split_methods(steps: Sequence[str], restarts: Sequence[int] = ()) -> list[Route]:
    """The stretches whose order the article vouches for. A method ends where the dish is served, or at a restart."""
    menus = option_runs(steps)
    inside_menus = {place for menu in menus for place in menu}
    cuts = {place + 1 for place, step in enumerate(steps) if _CLOSING.search(step)} | set(restarts)
    bounds = sorted({0, len(steps), *cuts})
    methods = []
    for start, stop in zip(bounds, bounds[1:]):
        plain = [place for place in range(start, stop) if place not in inside_menus]
        options = [place for place in range(start, stop) if place in inside_menus]
        methods += [tuple(sorted([*plain, option])) for option in options] or [tuple(plain)]
    return methods


def hazards(steps: Sequence[str], never_together: Mapping[str, Sequence[str]]) -> set[Pair]:
    """The pairs of steps that name substances which must not meet."""
    said = [stems(step) for step in steps]

    def naming(substance: str) -> list[int]:
        return [place for place, words in enumerate(said) if stems(substance) <= words]

    return {
        (min(a, b), max(a, b))
        for substance, others in never_together.items()
        for other in others
        for a, b in product(naming(substance), naming(other))
        if a != b
    }
