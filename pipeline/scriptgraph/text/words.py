"""English words: their stems, which of them carry meaning, and what a text does without."""

import re
import threading
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain, permutations

from rapidfuzz import process
from Stemmer import Stemmer

_SMALL_WORDS = """a an the to of and or in on into onto with without for from at by as so if then than that this these
    those it its is are be been was will your you yours i we my our they their them all some any each how no not
    s re m ll t ve d"""
_SMALL = frozenset(_SMALL_WORDS.split())

# Verbs, of which one from either side undoes one from the other
_OPPOSITES = """raise lift / lower; open / close shut seal; tighten screw / loosen unscrew; fill / empty drain;
    remove withdraw detach unplug / insert reinsert replace attach install put place close;
    lock / unlock; wrap / unwrap; fold / unfold; start / stop"""


_stemmer, _stemming = Stemmer("english"), threading.Lock()


@lru_cache(maxsize=200_000)
def stem(word: str) -> str:
    with _stemming:  # the stemmer keeps its state in itself
        return str(_stemmer.stemWord(word))


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def stem_list(text: str) -> list[str]:
    """The stems of the words that carry meaning, in their order."""
    return [stem(word) for word in words(text) if word not in _SMALL]


def stems(text: str) -> set[str]:
    return set(stem_list(text))


def negated(text: str) -> set[str]:
    """What the text says to do without: up to two words after `without` or `no`."""
    found = re.findall(r"(?:\bwithout|\bw/o|\bno)\b[ -]+((?:[^\W_]+[ -]*){1,3})", text.casefold())
    kept = (
        [word for word in words(phrase) if word not in _SMALL and word not in ("using", "getting")][:2]
        for phrase in found
    )
    return {stem(word) for phrase in kept for word in phrase}


def undoes(first: str, second: str) -> bool:
    """Whether two steps do opposite things to one object, as opening and closing a lid do."""
    ours, theirs = stem_list(first), stem_list(second)
    sides = (permutations(map(stems, entry.split("/"))) for entry in _OPPOSITES.split(";"))
    same_object = ours[1:2] == theirs[1:2] != []
    return same_object and any(ours[0] in one and theirs[0] in other for one, other in chain(*sides))


def one_line(text: str) -> str:
    """Any run of white space, line breaks and no-break spaces included, as one space."""
    return " ".join(text.split())


def did_you_mean(name: str, among: Iterable[str]) -> str:
    """To end a message with."""
    nearest = process.extractOne(name, sorted(among), processor=str.casefold)
    return f" Is it {nearest[0]!r}?" if nearest else ""


def without_articles(text: str) -> tuple[str, ...]:
    return tuple(stem(word) for word in words(text) if word not in ("a", "an", "the")) or (text,)


def says_no_more(sentence: str, label: str) -> bool:
    """Whether the two hold the same words, small ones and adverbs aside."""
    return (
        stems(" ".join(word for word in words(sentence) if not word.endswith("ly"))) <= stems(label) <= stems(sentence)
    )
