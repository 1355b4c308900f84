"""What a step is called in overrides.yaml, and its key. Neither depends on its place among other steps."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from scriptgraph.records import Library
from scriptgraph.storage.cache import digest
from scriptgraph.text.words import words


def _plain(name: str) -> tuple[str, ...]:
    return tuple(words(name)) or (name,)


def key_of(name: str) -> str:
    return digest(_plain(name))[:8]


def names_of(texts: Iterable[str]) -> list[str]:
    """Each step's words. A second step with the same words is `Rinse it (2)`."""
    times = Counter[str]()
    taken = set[str]()
    names = []
    for text in texts:
        name = text
        while key_of(name) in taken:
            times[key_of(text)] += 1
            name = f"{text} ({times[key_of(text)] + 1})"
        taken.add(key_of(name))
        names.append(name)
    return names


def named(library: Library) -> Library:
    steps = (replace(step, name=step.name or name) for step, name in zip(library.steps, names_of(library.texts)))
    return replace(library, steps=tuple(steps))


class StepFinder:
    """A step answers to its name, in any letter case and punctuation; to its key; and to the user's new words."""

    def __init__(self, names: Sequence[str], reword: Mapping[str, str]) -> None:
        self._ids = {_plain(key_of(name)): step for step, name in enumerate(names)}
        self._ids |= {_plain(name): step for step, name in enumerate(names)}
        for name, text in reword.items():
            if (step := self(name)) is not None:
                self._ids.setdefault(_plain(text), step)

    def __call__(self, name: str) -> int | None:
        return self._ids.get(_plain(name))
