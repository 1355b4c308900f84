"""The actions that a narrator names, such as `add the vanilla extract`. They are found by English's small words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import dropwhile, pairwise, takewhile
from operator import itemgetter
from statistics import fmean

from more_itertools import map_reduce
from simplemma import is_known, lemmatize

from scriptgraph.records import Cue
from scriptgraph.text.words import stem

_BEFORE_A_VERB = frozenset(
    "to gonna and then just i'll we'll you'll we i you now let's can will next first simply so also . ,".split()
)
_BEFORE_A_PARTICIPLE = frozenset("i'm we're you're by begin start be just".split())
_DETERMINERS = frozenset("the a an your my our some this that these those each both all any another".split())
_ADVERBS = frozenset("up off out down over back away together".split())
_PARTICLES = _ADVERBS | {"in", "on"}
_BEGIN_AN_OBJECT = frozenset("the your my our some a it them everything".split())
_AMOUNTS = frozenset("little few half one two three four five six nice good other same whole".split())
# Verbs of being, having, thinking and talking, which name no piece of work.
_NO_ACTION = frozenset(
    """be have has had do did does get got go going come want wanted need know think thought see say said tell show
    like love hope guess mean try let make made use used keep give find look watch check-out thank talk learn start
    begin notice remember forget feel prefer recommend enjoy buy call eat help end am is are was were will would can
    could should may might hear gonna don't didn't won't can't""".split()
)
_OTHER_SMALL = frozenset(
    """i you we he she they me us him her i'm it's that's you're we're i've you've we've they're there's here's and or
    but so if when while because as for at by to than until till there here where what which who how why not no very
    really quite too also again now then just right okay ok well like before after once around under between onto
    yeah oh um uh its their his more much lot way thing things time kind sort video today guys sure first next only
    even still always never actually basically maybe yes alright something anything along inside underneath
    anyway instead whatever mine later forward across into with from through of""".split()
)
_HANDLING = frozenset("take grab bring put place set hold leave move lay pick".split())  # vague without an adverb
_SMALL = _BEFORE_A_VERB | _DETERMINERS | _PARTICLES | _BEGIN_AN_OBJECT | _AMOUNTS | _OTHER_SMALL | _NO_ACTION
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
    return word in _DETERMINERS or word in _AMOUNTS or word[0].isdigit()


def _is_content(word: str) -> bool:
    return word.isalpha() and len(word) > 2 and word not in _SMALL and not word.endswith("ly")


@cache
def _can_be_a_verb(word: str) -> bool:
    """Whether it is the plain form of a word that has a form in -ing."""
    forms = f"{word}ing", f"{word[:-1]}ing", f"{word}{word[-1]}ing"
    is_plain = lemmatize(word, lang="en") == word and word not in _SMALL
    return is_plain and any(is_known(form, lang="en") and stem(form) == stem(word) for form in forms)


def _phrase(passage: int, verb: str, rest: list[str]) -> Phrase | None:
    """From the words after a verb: `up the spare tire`, or `two cups of flour`, whose amount is left out."""
    particle = [rest.pop(0)] if rest[0] in _PARTICLES else []
    named = list(dropwhile(_is_an_amount, rest))
    if named[1:2] == ["of"]:
        named = list(dropwhile(_is_an_amount, named[2:]))
    thing = list(takewhile(_is_content, named[:_LONGEST_THING]))
    after = named[len(thing) :][:1]
    if len(thing) > 1 and _BEGIN_AN_OBJECT.intersection(after):  # in captions with no stops, that is the next verb
        thing.pop()
    adverb = [] if particle else [word for word in after if word in _ADVERBS]
    if not thing or named == rest or (verb in _HANDLING and not _ADVERBS.intersection(particle + adverb)):
        return None
    return Phrase(passage, verb, " ".join(thing), " ".join([verb, *particle, "the", *thing, *adverb]))


def find_phrases(passages: Sequence[Cue]) -> Iterator[Phrase]:
    """What may be a verb and its object. A verb stands after `to`, `then` and the like, or before `the`."""
    tokens = _tokens(passages)
    words = [word for word, _ in tokens]
    for at in range(1, len(words) - 1):
        verb, before, rest = words[at], words[at - 1], words[at + 1 : at + 12]
        if verb.endswith("ing") and before in _BEFORE_A_PARTICIPLE:
            verb = lemmatize(verb, lang="en")
        elif before not in _BEFORE_A_VERB and (before in _DETERMINERS or rest[0] not in _BEGIN_AN_OBJECT):
            continue
        names_the_task = words[at - 2 : at] == ["how", "to"]
        if not names_the_task and _can_be_a_verb(verb) and (phrase := _phrase(tokens[at][1], verb, rest)):
            yield phrase


def usual_verbs(passages: Sequence[Cue]) -> set[str]:
    """The words that an object often follows. Nouns seldom have one."""
    words = [lemmatize(word, lang="en") if word.endswith("ing") else word for word, _ in _tokens(passages)]
    followed = map_reduce(pairwise(words), itemgetter(0), lambda pair: pair[1] in _BEGIN_AN_OBJECT | _ADVERBS, fmean)
    return {word for word, share in followed.items() if share >= _TAKES_AN_OBJECT}
