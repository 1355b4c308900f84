"""The actions that a task's videos name, each in the words that most of them use.

Narrators say "flip it" far oftener than "flip the steak", so all that the videos say with one verb is taken together.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import TypeVar

from more_itertools import map_reduce, unique_everseen
from scipy.special import expit

from scriptgraph.networks.heads import log_odds, shipped_weights, terms
from scriptgraph.reader.passages import Speech
from scriptgraph.text.phrases import Grammar, Phrase, Thing, frame
from scriptgraph.text.words import WORDS, stem, stems

T = TypeVar("T", bound=Hashable)
_SOCIAL = 0.15  # words this likely to be a greeting or a sign-off name no step
_WITHOUT_A_PLACE = 0.1
_ONE_VIDEO = 0.85
_MANY_VIDEOS = 20
_RECENT = 3  # passages before a pronoun, in which its thing is looked for


@dataclass(frozen=True, slots=True)
class Saying:
    video: int  # its place among the task's
    passage: int
    phrase: Phrase


@dataclass(frozen=True, slots=True)
class Action:
    phrase: Phrase
    sayings: tuple[Saying, ...]

    @property
    def videos(self) -> int:
        return _videos(self.sayings)

    @property
    def core(self) -> tuple[str, str]:
        """The stems of its verb and its object."""
        return stem(self.phrase.verb), _object(self.phrase)

    @property
    def videos_with_its_place(self) -> int:
        return _videos(one for one in self.sayings if self.phrase.other and _place(one.phrase) == _place(self.phrase))

    @property
    def one_a_video(self) -> list[Saying]:
        """Those that name the object come first."""
        best_first = sorted(self.sayings, key=lambda one: (not one.phrase.thing, one.video, one.passage))
        return list(unique_everseen(best_first, lambda one: one.video))


def _videos(sayings: Iterable[Saying]) -> int:
    return len({saying.video for saying in sayings})


def _commonest(sayings: Sequence[Saying], part: Callable[[Phrase], T]) -> tuple[T, list[Saying]]:
    """The value that most videos have for a part of their phrases, and the sayings that have it."""
    groups = map_reduce(sayings, lambda saying: part(saying.phrase))
    return max(groups.items(), key=lambda group: _videos(group[1]))


def _place(phrase: Phrase) -> str:
    return phrase.other.head if phrase.other else ""


def _kind(phrase: Phrase) -> tuple[object, ...]:
    """What two phrases share, their objects aside, if they name one action."""
    if phrase.letting or phrase.verb not in WORDS["handling"]:
        return phrase.verb, phrase.letting, phrase.refused, phrase.refused and phrase.adverb
    if phrase.verb in WORDS["putting"] and phrase.other:
        return "put", _place(phrase), phrase.refused
    return phrase.verb, phrase.adverb or _place(phrase), phrase.refused


def _usual_name(things: Sequence[Thing]) -> Thing:
    """The longest that half of them end with."""
    endings = Counter(thing.words[first:] for thing in things for first in range(len(thing.words)))
    usual = max(endings, key=lambda words: (len(words) * (2 * endings[words] >= len(things)), endings[words]))
    articles = Counter(thing.article for thing in things if thing.words[-1] == usual[-1])
    return Thing(usual, max(articles, key=lambda article: articles[article] + 0.5 * (article == "the")))


class _Things:
    """What a task's videos do something to, and what they only work with."""

    def __init__(self, videos: Sequence[Speech], sayings: Sequence[Saying]) -> None:
        named = [one for one in sayings if one.phrase.thing and one.phrase.verb not in WORDS["handling"]]
        self._videos = videos
        self._objects = map_reduce(named, lambda one: _object(one.phrase))
        self._weights = {
            head: len({(one.video, one.phrase.verb) for one in own}) for head, own in self._objects.items()
        }

    def meant_by(self, loose: Sequence[Saying], named: Sequence[Saying]) -> Thing | None:
        """What "it" is: a thing that was just spoken of, is often worked on, and that others name with this verb."""
        recent = [
            set().union(*self._videos[one.video].said[max(one.passage - _RECENT, 0) : one.passage + 1])
            - {_place(one.phrase)}
            for one in loose
        ]
        with_this_verb = Counter(head for _, head in {(one.video, _object(one.phrase)) for one in named})

        def merit(head: str) -> float:
            spoken_of = sum(head in words for words in recent)
            return (spoken_of + 0.1) * self._weights[head] ** 0.5 * (1 + 2 * with_this_verb[head])

        heads = [head for head in self._weights if head not in (_place(loose[0].phrase), stem(loose[0].phrase.verb))]
        if not heads:
            return None
        things = [one.phrase.thing for one in self._objects[max(heads, key=merit)] if one.phrase.thing]
        return replace(_usual_name(things), article="the")


def _object(phrase: Phrase) -> str:
    return phrase.thing.head if phrase.thing else ""


def written(phrase: Phrase) -> float:
    """How many written lists have a step that begins with its verb."""
    return shipped_weights().frames.get("let " * phrase.letting + phrase.verb, 0)


def usualness(phrase: Phrase) -> float:
    """The share of the written steps with its verb that have its adverb, times the same for its preposition."""
    if phrase.letting:
        return 0.05 if phrase.other else 0.5
    counts = (shipped_weights().frames.get(key, 0) for key in frame(phrase.verb, phrase.adverb, phrase.preposition))
    return prod((count + 0.1) / (written(phrase) + 1) for count in counts)


def _wordings(sayings: Sequence[Saying], thing: Thing) -> Iterator[tuple[float, Phrase]]:
    """Each with the videos that bear it out. A place counts for more, unless only one video names it."""
    verb, _ = _commonest(sayings, lambda phrase: phrase.verb)
    plain = Phrase(verb, thing, letting=sayings[0].phrase.letting, refused=sayings[0].phrase.refused)
    for adverb, own in map_reduce(sayings, lambda one: one.phrase.adverb).items():
        if verb not in WORDS["handling"] or plain.letting or adverb:
            yield _videos(own) * _WITHOUT_A_PLACE, replace(plain, adverb=adverb)
    for place, there in map_reduce(sayings, lambda one: _place(one.phrase)).items():
        other = place and _usual_name([one.phrase.other for one in there if one.phrase.other])
        if other and not stems(str(other)) & stems(f"{verb} {thing.words[-1]}"):
            preposition, _ = _commonest(there, lambda phrase: phrase.preposition)
            yield _videos(there) - _ONE_VIDEO, replace(plain, preposition=preposition, other=other)


def _worded(sayings: Sequence[Saying], meant: Thing | None) -> Phrase | None:
    things = [one.phrase.thing for one in sayings if one.phrase.thing]
    wordings = _wordings(sayings, _usual_name(things or ([meant] if meant else [])))
    return max(wordings, key=lambda one: one[0] * usualness(one[1]) ** 0.5, default=(0, None))[1]


def _sayings(videos: Sequence[Speech], least: int) -> Iterator[Saying]:
    grammar = Grammar([video.passages for video in videos], least)
    for number, video in enumerate(videos):
        social = expit(log_odds(shipped_weights().social, [terms(passage.text) for passage in video.passages]))
        for at, phrase in grammar.phrases(video.passages):
            if social[at] < _SOCIAL and (written(phrase) or phrase.refused):
                yield Saying(number, at, phrase)


def _is_advice(refusal: Action, done: Sequence[Action]) -> bool:
    """`Don't lift the car on a slope` is not against lifting it, which others do. `Don't lift it too far` stands."""
    doers = sum(action.videos for action in done if action.core == refusal.core)
    return refusal.videos > 1 and (refusal.phrase.adverb.startswith("too ") or 2 * doers < refusal.videos)


def find_actions(videos: Sequence[Speech]) -> tuple[list[Action], list[Action]]:
    """What the videos do, and what they advise against. The commonest come first."""
    least = 1 if len(videos) < _MANY_VIDEOS else 2  # among many, what only one names is its own, or misheard
    sayings = list(_sayings(videos, least))
    things = _Things(videos, sayings)
    actions = []
    whole = (
        one for one in sayings if one.phrase.verb not in WORDS["handling"] or one.phrase.other or one.phrase.adverb
    )
    for alike in map_reduce(whole, lambda one: _kind(one.phrase)).values():
        by_object = dict(map_reduce(alike, lambda one: _object(one.phrase)))
        loose = by_object.pop("", [])
        meant = None
        if (
            loose
            and _videos(alike) > 1
            and (meant := things.meant_by(loose, [one for one in alike if one.phrase.thing]))
        ):
            by_object.setdefault(meant.head, []).extend(loose)
        shared = (own for own in by_object.values() if _videos(own) >= least)
        actions += [Action(phrase, tuple(own)) for own in shared if (phrase := _worded(own, meant))]
    actions.sort(key=lambda action: (-action.videos, str(action.phrase)))
    done = [action for action in actions if not action.phrase.refused]
    return done, [action for action in actions if action.phrase.refused and _is_advice(action, done)]
