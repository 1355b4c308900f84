"""Quotes that begin and end with a clause, and the words in them that decide."""

import re
from collections.abc import Sequence
from itertools import takewhile

from more_itertools import substrings

from scriptgraph.text.words import stem, stems, words

# Automatic captions have no punctuation, so there a clause is known by its first word.
_OPENERS = frozenset(
    "alright because but here's i i'll i'm i've if it's let's next now ok okay once so that's then there's they're "
    "we we'll we're we've when while you you'll you're you've".split()
)
_UNFINISHED = _OPENERS | frozenset(  # no clause ends with one of them
    "a after an and as at before do for from how is just like my of or right sure than that the thank to until what "
    "where which with your".split()
)
# What it costs to cut there, in words of distance from the wanted place. Cutting after a sentence is free.
_CLAUSE_COST = 12
_MID_CLAUSE_COST = 28
_MARGIN_WORDS = 9
_REACH = 12  # passages, which hold more words than any cut is away


def _cut_cost(said: Sequence[str], at: int) -> int:
    """Of cutting before the word at this place."""
    if at in (0, len(said)) or said[at - 1].rstrip("\"”')").endswith((".", "!", "?")):
        return 0
    first = at + (said[at] == "and" and at + 1 < len(said))
    opens = said[first].lower() in _OPENERS and said[at - 1].lower() not in _UNFINISHED
    return _CLAUSE_COST if opens or said[at - 1].endswith((",", ";", ":")) else _MID_CLAUSE_COST


def whole_clauses(said: Sequence[str], start: int, stop: int, margin: int = _MARGIN_WORDS) -> slice:
    """The words from `start` to `stop`, with about `margin` more on each side, as far as a clause's edge."""

    def best_cut(places: range, wanted: int) -> int:
        return min(places[:_MID_CLAUSE_COST], key=lambda at: _cut_cost(said, at) + abs(at - wanted))

    return slice(best_cut(range(start, -1, -1), start - margin), best_cut(range(stop, len(said) + 1), stop + margin))


def shown_quote(passages: Sequence[str], at: int) -> str:
    """A passage with the clauses around it, since a step may be spread over them. It ends at a silence."""
    before = " ".join(list(takewhile(bool, passages[max(at - _REACH, 0) : at][::-1]))[::-1]).split()
    said = before + " ".join([passages[at], *takewhile(bool, passages[at + 1 : at + _REACH])]).split()
    return " ".join(said[whole_clauses(said, len(before), len(before) + len(passages[at].split()))])


def deciding_sentences(quote: str, step: str) -> str:
    """The fewest sentences that have all its words of the step. Where those are few, any other may be what says it."""
    shared = stems(step) & stems(quote)
    sentences = re.split(r"(?<=[.!?]) (?=[A-Z])", quote)
    runs = (" ".join(run) for run in substrings(sentences))
    return next(run for run in runs if shared <= stems(run)) if 2 * len(shared) > len(stems(step)) else quote


def deciding_words(quote: str, step: str) -> set[str]:
    """Those words of the quote, in lower case, that the step has in some form."""
    wanted = stems(step)
    return {word for word in words(quote) if stem(word) in wanted}
