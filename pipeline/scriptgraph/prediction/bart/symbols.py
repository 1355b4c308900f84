"""How a step library is written for the encoder, and each step for the decoder."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tokenizers import Tokenizer

from scriptgraph.errors import ScriptgraphError
from scriptgraph.records import PathSet, Route

SEPARATOR = "<->"
STOP = 0  # the symbol of `</s>`
BEGIN = 1  # of `<s>`
OPENING = (STOP, BEGIN)  # how BART's decoder starts
Word = tuple[int, ...]


class Fork(NamedTuple):
    """A choice within the next step: after `stem`, each symbol leads to some steps (or to `size`, the end)."""

    stem: Word
    branches: dict[int, list[int]]


@dataclass(frozen=True, slots=True)
class Spelled:
    """A library in one shuffled order.

    The decoder reads and writes *symbols*: positions in `tokens`, followed, for the pointer spelling,
    by one symbol for each step.
    """

    source: list[int]
    spans: list[range]  # where each step lies in `source`
    tokens: list[int]
    words: list[Word]  # each step in symbols; none is the beginning of another

    def write(self, path: Route) -> Word:
        return (*OPENING, *(symbol for step in path for symbol in self.words[step]))

    def forks(self, prefix: Route, forced_too: bool) -> Iterator[Fork]:
        """The trie of the steps that may follow `prefix`. A symbol without rivals counts only if `forced_too`."""
        size = len(self.words)
        waiting: list[tuple[Word, list[int]]] = [((), sorted(set(range(size)) - set(prefix)))]
        while waiting:
            stem, steps = waiting.pop()
            branches: dict[int, list[int]] = {} if stem else {STOP: [size]}
            for step in steps:
                branches.setdefault(self.words[step][len(stem)], []).append(step)
            if len(branches) > 1 or forced_too:
                yield Fork(stem, branches)
            for symbol, group in branches.items():
                unfinished = symbol != STOP and len(self.words[group[0]]) > len(stem) + 1
                if unfinished and (len(group) > 1 or forced_too):
                    waiting.append(((*stem, symbol), group))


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
        token = self.tokenizer.token_to_id(text)
        if token is None:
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
        support = Counter(step for path in library.paths for step in path)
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
        tokens = list(dict.fromkeys([end, begin, *(token for word in written for token in word)]))
        symbols = {token: symbol for symbol, token in enumerate(tokens)}
        return Spelled(source, spans, tokens, [tuple(symbols[token] for token in word) for word in written])
