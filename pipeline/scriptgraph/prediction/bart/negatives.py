"""Wrong paths for the path-level loss, from easy to hard."""

from collections.abc import Container, Sequence
from random import Random

from scriptgraph.records import Route

KINDS = ("resample", "shuffle", "cut and swap")
_TRIES = 20


def curriculum(epoch: int, epochs: int) -> Sequence[float]:
    """The chance of each kind. The paper moves a fifth every 5 epochs; here that is every tenth of the run."""
    moved = round(10 * epoch / max(epochs - 1, 1)) / 5
    return max(1 - moved, 0), 1 - abs(1 - moved), max(moved - 1, 0)


def corrupt(path: Route, size: int, kind: str, random: Random) -> Route:
    if kind == "resample":
        return tuple(random.sample(range(size), len(path)))
    if kind == "shuffle":
        return tuple(random.sample(path, len(path)))
    cut = random.randrange(1, len(path)) if len(path) > 1 else 0
    return path[cut:] + path[:cut]


def negative(
    path: Route, size: int, observed: Container[Route], chances: Sequence[float], random: Random
) -> Route | None:
    """A corruption of `path` that nobody was seen to do, or None where they seem to have done them all."""
    drawn = random.choices(KINDS, chances)[0]
    for kind in [drawn] * _TRIES + ["resample"] * _TRIES:
        candidate = corrupt(path, size, kind, random)
        if candidate not in observed:
            return candidate
    return None
