"""The actions that a narrator names, such as `add the vanilla extract`. They are found by English's small words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

from simplemma import is_known, lemmatize

from scriptgraph.records import Cue
from scriptgraph.text.words import stem

_BEFORE_A_VERB = frozenset(
    "to gonna and then just i'll we'll you'll we i you now let's can will next first simply so also . ,".split()
)
_BEFORE_A_PARTICIPLE = frozenset("i'm we're you're by begin start be just".split())
_OBJECTS = frozenset("the your my our some a it them up off out down".split())  # words that open one
_DETERMINERS = frozenset("the a an your my our some this that these those each both all any another".split())
_PARTICLES = frozenset("in on up off out down over back away together".split())
_PRONOUNS = frozenset("it them everything".split())
_PLACES = frozenset("in into on onto with from over through".split())
_MEASURES = frozenset("cup cups teaspoon teaspoons tablespoon tablespoons piece pieces slice slices".split())
_AMOUNTS = _MEASURES | frozenset(
    """little bit few couple half quarter about of one two three four five six pinch dash splash
    nice good other same whole""".split()
)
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
    anyway instead whatever mine later forward across""".split()
)
_HANDLING = frozenset("take grab bring put place set hold leave move lay pick".split())
_SMALL = _BEFORE_A_VERB | _DETERMINERS | _PARTICLES | _PRONOUNS | _PLACES | _OTHER_SMALL | _NO_ACTION | {"of"}
_LONGEST_THING = 2  # words
_PAUSE_SECONDS = 1.0


@dataclass(frozen=True, slots=True)
class Phrase:
    passage: int
    verb: str
    thing: str  # empty for `it` and `them`
    text: str
    short: str = ""  # the text without where the thing goes
    announced: bool = False  # after `how to`, where a video names its task

    @property
    def without_its_thing(self) -> "Phrase":
        return replace(self, thing="", text=f"{self.verb} it", short="") if self.thing else self

    @property
    def only_handles(self) -> bool:
        return self.verb in _HANDLING

    @property
    def is_vague(self) -> bool:
        """`Take the bread` and `put it` do not say what is done. `Take the bread out` does."""
        return self.only_handles and not (self.thing and set(self.text.split()) & (_PARTICLES | _PLACES))

    @property
    def key(self) -> tuple[str, str]:
        return stem(self.verb), "half" if self.text.endswith(" in half") else stem(self.thing.rpartition(" ")[2])


def _tokens(passages: Sequence[Cue]) -> list[tuple[str, int]]:
    """Each word or stop, with its passage. A pause is a stop."""
    tokens: list[tuple[str, int]] = []
    for at, passage in enumerate(passages):
        if not at or passage.start - passages[at - 1].end >= _PAUSE_SECONDS:
            tokens.append((".", at))
        found = re.findall(r"[^\W_]+(?:['/-][^\W_]+)*|[.,!?;:]", passage.text.casefold().replace("’", "'"))
        tokens += [("." if word in "!?;:" else word, at) for word in found]
    return tokens


def _is_content(word: str) -> bool:
    return word.isalpha() and len(word) > 2 and word not in _SMALL and word not in _AMOUNTS and not word.endswith("ly")


@cache
def _can_be_a_verb(word: str) -> bool:
    """Whether it is the plain form of a word that has a form in -ing."""
    forms = f"{word}ing", f"{word[:-1]}ing", f"{word}{word[-1]}ing"
    is_plain = lemmatize(word, lang="en") == word and (_is_content(word) or word in ("slice", "apply"))
    return is_plain and any(is_known(form, lang="en") and stem(form) == stem(word) for form in forms)


def _object(words: Sequence[str]) -> tuple[list[str], list[str], int]:
    """At the start of `words`: the article, the thing without its amount, and how many words they take."""
    at = 0
    while at < len(words) and (words[at] in _DETERMINERS or words[at] in _AMOUNTS or words[at][0].isdigit()):
        at += 1
    thing: list[str] = []
    while at + len(thing) < len(words) and len(thing) < _LONGEST_THING and _is_content(words[at + len(thing)]):
        thing.append(words[at + len(thing)])
    # In captions with no stops, a second word that has an object of its own begins the next sentence.
    if len(thing) > 1 and set(words[at + len(thing) :][:1]) & ({"the", "your", "a", "some"} | _PRONOUNS):
        thing.pop()
    if not thing and at == 2 and words[0] == "the" and words[1] in _MEASURES and words[2:3] != ["of"]:
        return ["the"], [words[1]], at  # `wash the cup`
    return ["the"] if at else [], thing, at + len(thing)


def _tail(words: Sequence[str]) -> list[str]:
    """Where the thing goes: `into the bowl`, `in half`, `off`."""
    if words[:2] == ["in", "half"]:
        return list(words[:2])
    if words and words[0] in _PLACES and (place := _object(words[1:]))[1] and place[0]:
        return [words[0], *place[0], *place[1]]
    return [word for word in words[:1] if word in _PARTICLES - {"in", "on"}]


def _phrase(passage: int, verb: str, rest: Sequence[str]) -> Phrase | None:
    if rest[0] in _PRONOUNS or (
        rest[0] in ("this", "that", "these", "those") and set(rest[1:2]) & (_PARTICLES | _PLACES)
    ):
        tail = _tail(rest[1:])
        return Phrase(passage, verb, " ".join(tail[2:] or tail[1:]), " ".join([verb, "it", *tail]))
    particle = [word for word in rest[:1] if word in _PARTICLES and (word != "on" or verb not in _HANDLING)]
    article, thing, length = _object(rest := rest[len(particle) :])
    tail = [] if particle else _tail(rest[length:])
    head = " ".join([verb, *particle, *article, *thing])
    return Phrase(passage, verb, " ".join(thing), " ".join([head, *tail]), head) if thing else None


def find_phrases(passages: Sequence[Cue]) -> Iterator[Phrase]:
    """What may be a verb and its object: a word of substance after `to`, `then` and the like, or before `the`."""
    tokens = _tokens(passages)
    words = [word for word, _ in tokens]
    for at in range(1, len(words) - 1):
        verb, before = words[at], words[at - 1]
        if verb.endswith("ing") and before in _BEFORE_A_PARTICIPLE:
            verb = lemmatize(verb, lang="en")
        elif before not in _BEFORE_A_VERB and (before in _DETERMINERS or words[at + 1] not in _OBJECTS - _PARTICLES):
            continue
        if _can_be_a_verb(verb) and (phrase := _phrase(tokens[at][1], verb, words[at + 1 : at + 12])):
            yield replace(phrase, announced=words[at - 2 : at] == ["how", "to"])


def verb_counts(passages: Sequence[Cue]) -> Iterator[tuple[str, bool]]:
    """Each word of substance, and whether an object follows it. Nouns seldom have one."""
    words = [word for word, _ in _tokens(passages)]
    for word, later in zip(words, words[1:]):
        yield lemmatize(word, lang="en") if word.endswith("ing") else word, later in _OBJECTS
