"""English words: their stems, which of them carry meaning, and what a text does without."""

import re
import threading
import tomllib
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain, permutations
from pathlib import Path

from rapidfuzz import fuzz, process
from Stemmer import Stemmer

ENGLISH = tomllib.loads(Path(__file__).with_name("english.toml").read_text(encoding="utf-8"))
WORDS: dict[str, frozenset[str]] = {name: frozenset(listed.split()) for name, listed in ENGLISH["words"].items()}


_stemmer = Stemmer("english")
_stemming = threading.Lock()


@lru_cache(maxsize=200_000)
def stem(word: str) -> str:
    with _stemming:  # the stemmer keeps its state in itself
        return str(_stemmer.stemWord(word))


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def stem_list(text: str) -> list[str]:
    """The stems of the words that carry meaning, in their order."""
    return [stem(word) for word in words(text) if word not in WORDS["small"]]


def stems(text: str) -> set[str]:
    return set(stem_list(text))


def negated(text: str) -> set[str]:
    """What the text says to do without: up to two words after `without` or `no`, past a light verb such as `using`."""
    pattern = r"\b(?:without|w/o|no)\b(?: (?:using|getting|having|needing))?[ -]+((?:[^\W_]+[ -]*){1,3})"
    return {word for phrase in re.findall(pattern, text.casefold()) for word in stem_list(phrase)[:2]}


def undoes(first: str, second: str) -> bool:
    """Whether two steps do opposite things to one object, as opening and closing a lid do."""
    ours = stem_list(first)
    theirs = stem_list(second)
    sides = (permutations(map(stems, entry)) for entry in ENGLISH["opposites"])
    same_object = ours[1:2] == theirs[1:2] != []
    return same_object and any(ours[0] in one and theirs[0] in other for one, other in chain(*sides))


def one_line(text: str) -> str:
    """Any run of white space, line breaks and no-break spaces included, as one space, and accents composed."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def printable(text: str) -> str:
    """The text without control characters, which XML cannot hold and a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ufffe\uffff]", " ", text)


def did_you_mean(name: str, among: Iterable[str]) -> str:
    """To end a message with."""
    nearest = process.extractOne(name, sorted(among), scorer=fuzz.token_set_ratio, processor=str.casefold)
    return f" Is it {nearest[0]!r}?" if nearest else ""


def without_articles(text: str) -> tuple[str, ...]:
    return tuple(stem(word) for word in words(text) if word not in WORDS["articles"]) or (text,)


def says_no_more(sentence: str, label: str) -> bool:
    """Whether the two hold the same words, small ones and adverbs aside."""
    plain = " ".join(word for word in words(sentence) if not word.endswith("ly"))
    return stems(plain) <= stems(label) <= stems(sentence)


def is_english(word: str) -> bool:
    import simplemma  # slow to import, and most commands only need stems

    return simplemma.is_known(word, lang="en")


def english_share(text: str) -> float:
    import simplemma

    return simplemma.in_target_language(text, lang="en")
