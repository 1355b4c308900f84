"""How a step library is written for the encoder, and each step for the decoder."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from tokenizers import Tokenizer

from scriptgraph.errors import ScriptgraphError
from scriptgraph.records import PathSet, Route, first_occurrences

SEPARATOR = "<->"
STOP = 0  # the symbol of `</s>`
BEGIN = 1  # of `<s>`
OPENING = (STOP, BEGIN)  # how BART's decoder starts
Word = tuple[int, ...]
Fork = dict[int, list[int]]  # a choice within a step: each symbol leads to some steps, or to `size`, the end


@dataclass(frozen=True, slots=True)
class Spelled:
    """A library in one shuffled order.

    The decoder reads and writes *symbols*: positions in `tokens`, followed, for the pointer spelling,
    by one symbol for each step.
    """

    source: list[int]
    spans: list[range]  # where each step lies in `source`
    tokens: Sequence[int]
    words: list[Word]  # each step in symbols; none is the beginning of another

    def write(self, path: Route) -> Word:
        return tuple(chain(OPENING, *(self.words[step] for step in path)))

    def forks(self, prefix: Route, forced_too: bool) -> dict[Word, Fork]:
        """The trie of the steps that may follow `prefix`: each fork, by the symbols between the prefix and it.

        A symbol without rivals counts only if `forced_too`.
        """
        forks: dict[Word, Fork] = {(): {STOP: [len(self.words)]}}
        for step in set(range(len(self.words))) - set(prefix):
            word = self.words[step]
            for length, symbol in enumerate(word):
                forks.setdefault(word[:length], {}).setdefault(symbol, []).append(step)
        return {stem: fork for stem, fork in forks.items() if len(fork) > 1 or forced_too}


def _plain(text: str) -> str:
    """Lower case without special characters, as in the paper, but letters of any script stay."""
    return " ".join(re.sub(r"[^\w\s.,'/-]", " ", text.lower()).split())


class Speller(NamedTuple):
    tokenizer: Tokenizer
    spelling: str
    positions: int  # the longest sequence that the network takes

    def _encode(self, text: str) -> list[int]:
        return self.tokenizer.encode(f" {text}", add_special_tokens=False).ids

    def _token(self, text: str) -> int:
        if (token := self.tokenizer.token_to_id(text)) is None:
            raise ScriptgraphError(f"The checkpoint's tokenizer lacks {text}. Name a BART checkpoint.")
        return token

    def _steps(self, steps: Sequence[str]) -> list[list[int]]:
        separator = self._token(SEPARATOR)
        seen = Counter[str]()
        encoded = []
        for text in map(_plain, steps):
            seen[text] += 1
            twin = f" #{seen[text]}" if seen[text] > 1 else ""  # steps that read the same must be spelled apart
            encoded.append([*self._encode(text + twin), separator])
        return encoded

    def fitting(self, library: PathSet) -> list[int]:
        """The best supported steps that fit in the network's input together."""
        support = Counter(chain(*library.paths))
        lengths = [len(tokens) + (self.spelling == "marker") for tokens in self._steps(library.steps)]
        kept = []
        room = self.positions - len(OPENING)
        for step in sorted(range(len(lengths)), key=lambda step: -support[step]):
            if lengths[step] <= room:
                kept.append(step)
                room -= lengths[step]
        if not kept:
            raise ScriptgraphError(f"{library.task}: every step is over {self.positions} tokens. Shorten them.")
        return sorted(kept)

    def spell(self, steps: Sequence[str], order: Sequence[int]) -> Spelled:
        """The library, with its steps written for the encoder in this `order`."""
        end = self._token("</s>")
        begin = self._token("<s>")
        encoded = self._steps(steps)
        source = [begin]
        spans = [range(0)] * len(steps)
        written = list(encoded)
        for position, step in enumerate(order, 1):
            if self.spelling == "marker":
                written[step] = self._encode(str(position))
                source += written[step]
            spans[step] = range(len(source), len(source) + len(encoded[step]) - 1)
            source += encoded[step]
        source.append(end)
        if self.spelling == "pointer":
            return Spelled(source, spans, [end, begin], [(len(OPENING) + step,) for step in range(len(steps))])
        tokens = first_occurrences(chain((end, begin), *written))
        return Spelled(source, spans, tokens, [tuple(map(tokens.index, word)) for word in written])
