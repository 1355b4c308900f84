"""The actions that a narrator names, such as `add the vanilla extract`. They are found by English's small words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import dropwhile, pairwise, takewhile
from operator import itemgetter
from statistics import fmean

from more_itertools import map_reduce
from simplemma import lemmatize

from scriptgraph.records import Cue
from scriptgraph.text.words import WORDS, is_english, stem

_ADVERBS, _BEGIN_AN_OBJECT = WORDS["adverbs"], WORDS["begin_an_object"]
_SMALL = _ADVERBS.union(
    _BEGIN_AN_OBJECT, *(WORDS[kind] for kind in ("before_a_verb", "before_a_thing", "no_action", "no_thing"))
)
_LONGEST_THING = 2  # words
_PAUSE_SECONDS = 1.0
_TAKES_AN_OBJECT = 0.15  # of the times that a word is said, for it to be a verb


@dataclass(frozen=True, slots=True)
class Phrase:
    passage: int
    verb: str
    thing: str
    text: str


def _tokens(passages: Sequence[Cue]) -> list[tuple[str, int]]:
    """Each word or stop, with its passage. A pause is a stop."""
    tokens: list[tuple[str, int]] = []
    for at, passage in enumerate(passages):
        if not at or passage.start - passages[at - 1].end >= _PAUSE_SECONDS:
            tokens.append((".", at))
        found = re.findall(r"[^\W_]+(?:['/-][^\W_]+)*|[.,!?;:]", passage.text.casefold().replace("’", "'"))
        tokens += [("." if word in "!?;:" else word, at) for word in found]
    return tokens


def _is_an_amount(word: str) -> bool:
    return word in WORDS["before_a_thing"] or word[0].isdigit()


def _is_content(word: str) -> bool:
    return word.isalpha() and len(word) > 2 and word not in _SMALL and not word.endswith("ly")


@cache
def _can_be_a_verb(word: str) -> bool:
    """Whether it is the plain form of a word that has a form in -ing."""
    forms = f"{word}ing", f"{word[:-1]}ing", f"{word}{word[-1]}ing"
    is_plain = lemmatize(word, lang="en") == word and word not in _SMALL
    return is_plain and any(is_english(form) and stem(form) == stem(word) for form in forms)


def _phrase(passage: int, verb: str, rest: list[str]) -> Phrase | None:
    """From the words after a verb: `up the spare tire`, or `two cups of flour`, whose amount is left out."""
    particle = [rest.pop(0)] if rest[0] in (*_ADVERBS, "in", "on") else []
    named = list(dropwhile(_is_an_amount, rest))
    if named[1:2] == ["of"]:
        named = list(dropwhile(_is_an_amount, named[2:]))
    thing = list(takewhile(_is_content, named[:_LONGEST_THING]))
    after = named[len(thing) :][:1]
    if len(thing) > 1 and _BEGIN_AN_OBJECT.intersection(after):  # in captions with no stops, that is the next verb
        thing.pop()
    adverb = [] if particle else [word for word in after if word in _ADVERBS]
    if not thing or named == rest or (verb in WORDS["handling"] and not _ADVERBS.intersection(particle + adverb)):
        return None
    return Phrase(passage, verb, " ".join(thing), " ".join([verb, *particle, "the", *thing, *adverb]))


def find_phrases(passages: Sequence[Cue]) -> Iterator[Phrase]:
    """What may be a verb and its object. A verb stands after `to`, `then` and the like, or before `the`."""
    tokens = _tokens(passages)
    words = [word for word, _ in tokens]
    for at in range(1, len(words) - 1):
        verb, before, rest = words[at], words[at - 1], words[at + 1 : at + 12]
        if verb.endswith("ing") and before in WORDS["before_a_participle"]:
            verb = lemmatize(verb, lang="en")
        elif before not in WORDS["before_a_verb"] and (
            before in WORDS["before_a_thing"] or rest[0] not in _BEGIN_AN_OBJECT
        ):
            continue
        names_the_task = words[at - 2 : at] == ["how", "to"]
        if not names_the_task and _can_be_a_verb(verb) and (phrase := _phrase(tokens[at][1], verb, rest)):
            yield phrase


def usual_verbs(passages: Sequence[Cue]) -> set[str]:
    """The words that an object often follows. Nouns seldom have one."""
    words = [lemmatize(word, lang="en") if word.endswith("ing") else word for word, _ in _tokens(passages)]
    followed = map_reduce(pairwise(words), itemgetter(0), lambda pair: pair[1] in _BEGIN_AN_OBJECT | _ADVERBS, fmean)
    return {word for word, share in followed.items() if share >= _TAKES_AN_OBJECT}
