"""The actions that narrators name, such as `dip the bread in the egg`. They are found by English's small words."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import dropwhile, pairwise, takewhile

from more_itertools import rstrip, triplewise
from simplemma import lemmatize

from scriptgraph.records import Cue
from scriptgraph.text.words import WORDS, is_english, stem

_ADVERBS = WORDS["adverbs"]
_PREPOSITIONS = WORDS["prepositions"]
_BEGIN_AN_OBJECT = WORDS["begin_an_object"]
_SMALL = _BEGIN_AN_OBJECT.union(
    _ADVERBS, _PREPOSITIONS, *(WORDS[kind] for kind in ("before_a_verb", "before_a_thing", "no_action", "no_thing"))
)
_AFTER_A_VERB = _BEGIN_AN_OBJECT | _ADVERBS
_OF_ANOTHER_VERB = WORDS["letting"] | {"give", "use"}
# words
_LONGEST_THING = 3
_LONGEST_LEAD = 6
_LONGEST_CLAUSE = 14
_LONGEST_PHRASE = 20
_PAUSE_SECONDS = 1.0
_SHARED = 2  # videos that say two words in a row, for those to be one name
_TAKES_AN_OBJECT = 0.15  # of the times that a word is said, for it to be a verb
_ENDS_A_THING = 0.3  # of the times that a word is said of a thing, for it to be a noun
_REFUSAL = re.compile(r"(?:(?<!\bi )(?:don't|do not|never|shouldn't|should not)|(?:careful|try|sure) not|avoid)$")
_NEGATION = re.compile(r"(?:n't|\bnot|\bnever|\bno|\bwithout)(?: (?:have|need|going|gonna|to|really|even))*$")


@dataclass(frozen=True, slots=True)
class Thing:
    words: tuple[str, ...]
    article: str = "the"

    @property
    def head(self) -> str:
        return stem(self.words[-1])

    def __str__(self) -> str:
        indefinite = "an" if self.words[0][0] in "aeiou" else "a"
        return " ".join(filter(None, (indefinite if self.article == "a" else self.article, *self.words)))


@dataclass(frozen=True, slots=True)
class Phrase:
    """A verb, its object, and where or with what. There is no object where the narrator says "it", or nothing."""

    verb: str
    thing: Thing | None = None
    adverb: str = ""
    preposition: str = ""
    other: Thing | None = None  # after the preposition
    letting: bool = False  # as in `let the dough rise`
    refused: bool = False  # as in `you don't want to burn the milk`
    clause: str = field(default="", compare=False)  # the narrator's words, short of the next action

    def __str__(self) -> str:
        where = (self.preposition, self.other) if self.other else ()
        if self.letting:
            parts = "let", self.thing, self.verb, self.adverb, *where
        elif where or self.adverb not in ("down", "off", "on", "out", "up"):
            parts = self.verb, self.thing, self.adverb, *where
        else:
            parts = self.verb, self.adverb, self.thing
        return " ".join(map(str, filter(None, ("don't" * self.refused, *parts)))).capitalize()


def _tokens(passages: Sequence[Cue]) -> list[tuple[str, int]]:
    """Each word or stop, with its passage. A pause is a stop."""
    tokens: list[tuple[str, int]] = []
    for at, passage in enumerate(passages):
        if not at or passage.start - passages[at - 1].end >= _PAUSE_SECONDS:
            tokens.append((".", at))
        found = re.findall(r"[^\W_]+(?:['/-][^\W_]+)*|[.,!?;:]", passage.text.casefold().replace("’", "'"))
        tokens += [("." if word in "!?;:" else word, at) for word in found]
    return tokens


@cache
def _is_a_determiner(word: str) -> bool:
    return word in WORDS["before_a_thing"] or word[0].isdigit()


@cache
def _is_content(word: str) -> bool:
    return word.replace("-", "").isalpha() and len(word) > 2 and word not in _SMALL


@cache
def _lemma(word: str) -> str:
    return lemmatize(word, lang="en").casefold()


def _is_plural(word: str) -> bool:
    return word.endswith("s") and _lemma(word) != word


@cache
def _can_be_a_verb(word: str) -> bool:
    """Whether it is the plain form of a word that has a form in -ing."""
    forms = f"{word}ing", f"{word[:-1]}ing", f"{word}{word[-1]}ing"
    return word not in _SMALL and any(is_english(form) and stem(form) == stem(word) for form in forms)


def _heads(words: Sequence[str]) -> Iterator[str]:
    """The stems of the words that end a thing's name, such as `soda` in `some baking soda on`."""
    for at, word in enumerate(words):
        if _is_a_determiner(word) or word in ("of", "with"):
            run = list(takewhile(_is_content, words[at + 1 : at + 2 + _LONGEST_THING]))
            if 0 < len(run) <= _LONGEST_THING:
                yield stem(run[-1])


def frame(verb: str, adverb: str = "", preposition: str = "") -> tuple[str, str]:
    """How a verb is used, as two keys: with which adverb, and with which preposition."""
    return f"{verb} +{adverb.partition(' ')[0]}", f"{verb} >{preposition.removesuffix('to') or preposition}"


def frames_of_written(step: str) -> tuple[str, ...]:
    """A written step's verb, and its frame. For `Let the pan cool`, there is only `let cool`."""
    tokens = (word for word, _ in _tokens([Cue(0, 0, step)])[1:])
    first_clause = [*takewhile(lambda word: word not in ".,", tokens), ".", "."]
    verb = first_clause[0]
    rest = first_clause[1:]
    if verb in WORDS["letting"]:
        ends = (
            word for before, word, after in triplewise(rest) if not _is_a_determiner(before) and not _is_content(after)
        )
        return tuple(f"let {word}" for word in ends if _lemma(word) == word and _can_be_a_verb(word))[:1]
    near = list(takewhile(lambda word: word not in _PREPOSITIONS - {"over"}, rest[:5]))
    adverb = next(filter(_ADVERBS.__contains__, near), "")
    if verb in WORDS["with_on"] and "on" in (rest[0], *rest[-3:]):
        adverb = "on"
    places = (word for word, after in pairwise(rest) if word != "to" or _is_a_determiner(after))
    preposition = next((word for word in places if word in _PREPOSITIONS - {adverb}), "")
    return (verb, *frame(verb, adverb, preposition)) if _can_be_a_verb(verb) else ()


def _verb(before: str, word: str, after: str, refused: bool) -> str | None:
    """Its plain form, if it stands where a verb does: after `to`, `then` and the like, or before `the`."""
    if word.endswith(("ing", "ed")) and (refused or before in WORDS["before_a_participle"]):
        return _lemma(word)
    if word != _lemma(word) or (_is_a_determiner(before) and after not in WORDS["pronouns"]):
        return None
    return word if refused or before in WORDS["before_a_verb"] or after in _BEGIN_AN_OBJECT else None


class Grammar:
    """Captions have few stops, so a task's own narration shows which words are verbs and where a thing's name ends."""

    def __init__(self, videos: Sequence[Sequence[Cue]], least: int = 1) -> None:
        """A thing must be named in the `least` number of videos."""
        self._least = least
        said, with_object, of_things, ending = (Counter[str]() for _ in range(4))
        self._pairs = Counter[tuple[str, str]]()
        self._named = Counter[str]()
        self._determined = set[str]()
        for passages in videos:
            words = [word for word, _ in _tokens(passages)]
            self._pairs.update(set(pairwise(map(stem, words))))
            self._named.update(set(_heads(words)))
            for before, word, after in triplewise([*words, "."]):
                verb = _lemma(word) if word.endswith("ing") else word
                said[verb] += 1
                with_object[verb] += after in _AFTER_A_VERB and not _is_a_determiner(before)
                if _is_a_determiner(before) or before == "of":
                    self._determined.add(stem(word))
                if _is_a_determiner(before) or before == "of" or _is_content(before):
                    of_things[word] += 1
                    ending[word] += not _is_content(after)
        self._verbs = {word for word in said if with_object[word] >= _TAKES_AN_OBJECT * said[word]}
        self._nouns = {word for word in of_things if ending[word] >= _ENDS_A_THING * of_things[word]}

    def _go_together(self, word: str, later: str) -> bool:
        return self._pairs[stem(word), stem(later)] >= _SHARED

    def _name(self, words: list[str]) -> list[str]:
        """Those of the first words that name one thing."""
        run = list(takewhile(_is_content, words[:_LONGEST_THING]))
        if len(run) > 1 and run[-1] in self._verbs and _BEGIN_AN_OBJECT.intersection(words[len(run) :][:1]):
            run.pop()  # the next verb
        for size, (word, later) in enumerate(pairwise(run), 1):
            is_a_name = word in self._nouns and stem(word) in self._determined
            if _is_plural(word) or (is_a_name and not self._go_together(word, later)):
                del run[size:]
                break
        while run and (run[-1] not in self._nouns or re.search(r"(?:ly|[^e]ed)$", run[-1][1:])):
            run.pop()
        return run

    def _thing(self, words: list[str], bare: bool = False) -> tuple[Thing | None, list[str]]:
        """The thing that the words begin with, less its amount, and the words after it. A `bare` one needs no `the`."""
        named = list(dropwhile(_is_a_determiner, words))
        article = "" if named == words else "a" if words[0] in ("a", "an") else "the"
        if named[1:2] == ["of"] and _lemma(named[0]) in WORDS["amounts"]:
            named = named[1:]
        if named[:1] == ["of"] and named != words:
            named = list(dropwhile(_is_a_determiner, named[1:]))
            article = "the"
        name = self._name(named)
        if not name or _lemma(name[-1]) in WORDS["measures"] or self._named[stem(name[-1])] < self._least:
            return None, words
        stands_alone = len(name) > 1 or (stem(name[0]) in self._determined and not name[0].endswith("ing"))
        if not (article or (bare and stands_alone)):
            return None, words
        shared = name[-1:]
        while shared != name and self._go_together(name[-len(shared) - 1], shared[0]):
            shared = name[-len(shared) - 1 :]
        return Thing(tuple(shared), article), named[len(name) :]

    def _object(self, words: list[str]) -> tuple[Thing | None, list[str]]:
        thing, rest = self._thing(words)
        is_a_pronoun = words[0] in WORDS["pronouns"] and not (
            _is_a_determiner(words[0]) and any(map(_is_content, words[1:2]))
        )
        if not thing and is_a_pronoun:
            rest = words[1:]
        return thing, list(dropwhile(lambda word: word in ("all", "right", "just") or word.endswith("ly"), rest))

    def _with_place(self, phrase: Phrase, rest: list[str]) -> Phrase:
        """From what follows the object: `up`, `down on the mat`, `in half`."""
        if phrase.refused and rest[:1] == ["too"]:
            return replace(phrase, adverb=" ".join(rest[:2]))
        if rest[:2] in (["out", "of"], ["off", "of"]):
            rest = ["from", *rest[2:]]
        elif rest[:3] == ["on", "top", "of"]:
            rest = ["on", *rest[3:]]
        elif _ADVERBS.intersection(rest[:1]) and not (rest[0] == "over" and self._thing(rest[1:])[0]):
            phrase = replace(phrase, adverb=rest[0])
            rest = rest[1:]
        if rest[:2] == ["in", "half"]:
            return replace(phrase, preposition="in", other=Thing(("half",), ""))
        if _PREPOSITIONS.intersection(rest[:1]) and (other := self._thing(rest[1:], bare=rest[0] != "to")[0]):
            is_counted = rest[1] not in _BEGIN_AN_OBJECT and _is_plural(other.words[-1])  # `into six pieces`
            return replace(phrase, preposition=rest[0], other=replace(other, article="") if is_counted else other)
        if rest[:1] == ["on"] and phrase.verb in WORDS["with_on"] and not any(map(_is_a_determiner, rest[1:2])):
            return replace(phrase, adverb=f"{phrase.adverb} on".strip())
        return phrase

    def _phrase(self, verb: str, rest: list[str], refused: bool) -> Phrase | None:
        if verb in WORDS["letting"] or verb == "give":
            return self._indirect(verb, rest)
        if not ((verb in self._verbs and _can_be_a_verb(verb)) or (refused and verb == "use")):
            return None
        adverb = rest[0] if rest[0] in _ADVERBS or (rest[0] == "on" and verb in WORDS["with_on"]) else ""
        skipped = bool(adverb) or (rest[0] == "in" and bool(self._thing(rest[1:])[0]) and verb not in WORDS["handling"])
        thing, after = self._object(rest[skipped:])
        if not thing and after == rest:
            thing, after = self._thing(rest, bare=True)
        phrase = self._with_place(Phrase(verb, thing, adverb, refused=refused), after)
        names_a_strange_thing = not thing and any(map(_is_a_determiner, after[:1]))
        if thing and thing.head == stem(verb):
            return None
        return phrase if (phrase.other or after != rest) and not names_a_strange_thing else None

    def _indirect(self, verb: str, rest: list[str]) -> Phrase | None:
        """`let the dough rise`, `allow it to dry` and `give it a good stir`."""
        thing, after = self._object(rest)
        if verb == "give":
            named = list(takewhile(_is_content, dropwhile(_is_a_determiner, after)))[:2] if after[:1] == ["a"] else []
            action = next((word for word in named if word in self._verbs and _can_be_a_verb(word)), None)
            return Phrase(action, thing) if action and after != rest else None
        if thing and len(thing.words) > 1 and after[:1] != ["to"] and _can_be_a_verb(thing.words[-1]):
            thing, after = replace(thing, words=thing.words[:-1]), [thing.words[-1], *after]
        elif rest[0] in WORDS["pronouns"] and rest[1:] and _lemma(rest[1]) == rest[1] and _can_be_a_verb(rest[1]):
            thing = None
            after = rest[1:]
        elif after == rest:
            return None
        action, *after = [*after[after[:1] == ["to"] :], "."]
        return self._with_place(Phrase(action, thing, letting=True), after) if _can_be_a_verb(action) else None

    def _with_tool(self, phrase: Phrase, before: list[str]) -> Phrase:
        """`use a brush to scrub it` is to scrub it with a brush."""
        if not phrase.other and not phrase.letting and "use" in before:
            tool, after = self._thing(before[before.index("use") + 1 :])
            if tool and after == ["to"]:
                return replace(phrase, preposition="with", other=tool)
        return phrase

    def phrases(self, passages: Sequence[Cue]) -> Iterator[tuple[int, Phrase]]:
        """Each with its passage."""
        tokens = _tokens(passages)
        words = [word for word, _ in tokens]
        found = dict(self._phrases(words))
        for at, later in pairwise([*found, len(words)]):
            said = takewhile(lambda word: word != ".", words[at : min(later, at + _LONGEST_CLAUSE)])
            yield tokens[at][1], replace(found[at], clause=" ".join(said))

    def _phrases(self, words: list[str]) -> Iterator[tuple[int, Phrase]]:
        """Each with its verb's place among the words."""
        for at in range(1, len(words) - 1):
            if not _can_be_a_verb(_lemma(words[at])) and _lemma(words[at]) not in _OF_ANOTHER_VERB:
                continue
            before = words[max(at - _LONGEST_LEAD, 0) : at]
            rest = [*words[at + 1 : at + _LONGEST_PHRASE], "."]
            refused = bool(_REFUSAL.search(" ".join(rstrip(before, WORDS["before_a_refused_verb"].__contains__))))
            is_not_done = before[-2:] == ["how", "to"] or (not refused and _NEGATION.search(" ".join(before)))
            verb = None if is_not_done else _verb(before[-1], words[at], rest[0], refused)
            if phrase := verb and self._phrase(verb, rest, refused):
                yield at, replace(self._with_tool(phrase, before), refused=refused)


def announced_task(videos: Sequence[Sequence[Cue]]) -> str:
    """What narrators most often say that they will show "how to" do, as `change a tire`, if several agree."""
    named = Counter[str]()
    for passages in videos:
        said = " ".join(word for word, _ in _tokens(passages))
        found = re.search(r"\bhow to (\w+ (?:(?:an?|the|your) )?\w+(?: \w+)?)", said)
        named.update([" ".join(rstrip(found[1].split(), _SMALL.__contains__))] if found else [])
    return next((task for task, count in named.most_common(1) if count >= _SHARED), "")
