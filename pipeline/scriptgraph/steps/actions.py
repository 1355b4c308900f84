"""A task's steps from its narration: what many videos do, at a steady place in their order."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from scriptgraph.arrays import unit, whitening, with_neighbours
from scriptgraph.heads.linear import log_odds, shipped_weights, terms
from scriptgraph.reader.passages import Speech
from scriptgraph.steps.findings import DiscoveredStep
from scriptgraph.text.phrases import Phrase, find_phrases, verb_counts
from scriptgraph.text.vectors.encoder import Embed
from scriptgraph.text.vectors.scale import measure_scale
from scriptgraph.text.words import contradicts, stems

_TAKES_AN_OBJECT = 0.15  # of the times that a word is said, for it to be a verb
_SOCIAL = 0.15  # words this likely to be a greeting or a sign-off name no step
_INSTRUCTION = 0.3
_MOST_ACTIONS = 250
_ALIKE, _OTHER_THING, _SAME_VERB = 1.15, 0.15, 0.85
_NOISE = 2
_SAME_PLACE = 0.15  # of a video's length
_OF_THE_BEST = 0.35  # a step's merit, beside that of the third best
_FEWEST_STEPS, _MOST_STEPS = 5, 15
_MANY = 0.25  # of the videos


@dataclass(frozen=True, slots=True)
class _Saying:
    video: int
    phrase: Phrase
    position: float
    setting: np.ndarray  # what is said around it
    instruction: float  # the chance that it is said as one


def _sayings(videos: Sequence[Speech], embed: Embed) -> list[_Saying]:
    followed: dict[str, list[bool]] = defaultdict(list)
    for video in videos:
        for word, has_object in verb_counts(video.passages):
            followed[word].append(has_object)
    verbs = {word for word, times in followed.items() if np.mean(times) >= _TAKES_AN_OBJECT}
    centre, whiten = whitening([video.vectors for video in videos], sum(video.spoken.sum() for video in videos))
    sayings, weights = [], shipped_weights()
    for number, video in enumerate(videos):
        settings = unit(with_neighbours(unit((video.vectors - centre) @ whiten)))
        small_words = [terms(passage.text) for passage in video.passages]
        social, instruction = (expit(log_odds(head, small_words)) for head in (weights.social, weights.instruction))
        for phrase in find_phrases(video.passages):
            if phrase.verb in verbs and not phrase.is_vague and social[phrase.passage] < _SOCIAL:
                sayings.append(
                    _Saying(
                        number,
                        phrase,
                        (phrase.passage + 0.5) / len(settings),
                        settings[phrase.passage],
                        instruction[phrase.passage],
                    )
                )
    return sayings


class _Action:
    """Sayings that mean one thing."""

    def __init__(self, sayings: list[_Saying]) -> None:
        self.sayings = sayings

    @property
    def places(self) -> dict[int, float]:
        """By video, where it is first said."""
        return {saying.video: saying.position for saying in sorted(self.sayings, key=lambda saying: -saying.position)}

    @property
    def position(self) -> float:
        return float(np.median(list(self.places.values())))

    @property
    def setting(self) -> np.ndarray:
        return unit(np.sum([saying.setting for saying in self.sayings], axis=0))

    @property
    def name(self) -> Phrase:
        """The commonest verb and thing, in the words that agree best with all its sayings."""
        # A thing that only one video names is that video's own, or a mishearing.
        naming = Counter(thing for _, thing in {(saying.video, saying.phrase.key[1]) for saying in self.sayings})
        clear = [saying.phrase for saying in self.sayings]
        if len(self.places) > 1:
            clear = [one if naming[one.key[1]] > 1 or one.only_handles else one.without_its_thing for one in clear]
        verbs, things = (Counter(part) for part in zip(*(phrase.key for phrase in clear)))
        keys = Counter(phrase.key for phrase in clear)
        key = max(
            sorted(keys), key=lambda key: (keys[key] + (verbs[key[0]] + things[key[1]]) / 4) * (1 if key[1] else 0.15)
        )
        alike = [phrase for phrase in clear if phrase.key == key]
        shares = Counter(word for phrase in alike for word in set(phrase.text.split()))
        best = min(
            alike,
            key=lambda phrase: (
                -sum(shares[word] / len(alike) - 0.3 for word in sorted(set(phrase.text.split()))),
                phrase.text,
            ),
        )
        is_one_videos_own = shares[best.text.split()[-1]] < 2 and not best.only_handles
        return replace(best, text=best.short) if is_one_videos_own and best.short else best

    @property
    def merit(self) -> float:
        """Its videos, discounted if its place varies, as that of advice does, or it sounds unlike an instruction."""
        places = np.array(list(self.places.values()))
        spread = (np.abs(places - self.position).sum() + 0.25) / len(places)
        told = min(np.mean([saying.instruction for saying in self.sayings]) / _INSTRUCTION, 1)
        return len(places) * told**2 * max(1 - spread / 0.35, 0.05)


def _joined(actions: list[_Action], embed: Embed) -> list[_Action]:
    """Each action joins the likest commoner one, if they are worded alike or said in the same setting."""
    names = [action.name for action in actions]
    vectors = embed([name.text for name in names])
    likeness = measure_scale(embed).likeness(vectors @ vectors.T)
    settings, positions = np.array([action.setting for action in actions]), [action.position for action in actions]
    leaders: dict[int, _Action] = {}

    counts = np.array([len(action.places) for action in actions])
    # A mean of few settings is mostly noise, which lowers its cosine with any other. This divides that out.
    clarity = np.sqrt(counts / (counts + _NOISE))
    same_setting = settings @ settings.T / np.outer(clarity, clarity)

    def kinship(a: int, b: int) -> float:
        leeway = _SAME_PLACE * (1 + 2 / min(counts[a], counts[b]))
        if abs(positions[a] - positions[b]) > leeway:
            return 0.0
        (verb, thing), (other_verb, other_thing) = names[a].key, names[b].key
        if thing and other_thing and not stems(names[a].thing) & stems(names[b].thing):
            kin = likeness[a, b] + same_setting[a, b] - _ALIKE - _OTHER_THING
        else:
            kin = (_SAME_VERB if verb == other_verb else likeness[a, b]) + same_setting[a, b] - _ALIKE
        return kin if kin > 0 and not contradicts(names[a].text, names[b].text) else 0.0

    for number, action in enumerate(actions):
        kin, leader = max(((kinship(number, leader), leader) for leader in leaders), default=(0.0, 0))
        if kin > 0:
            leaders[leader].sayings += action.sayings
        else:
            leaders[number] = _Action(list(action.sayings))
    return list(leaders.values())


def _grouped(sayings: Sequence[_Saying], key: Callable[[Phrase], object]) -> list[_Action]:
    """Commonest first. What is often said after `how to` is the task, and none of its steps."""
    groups = defaultdict(list)
    for saying in sayings:
        groups[key(saying.phrase)].append(saying)
    steps = (group for group in groups.values() if np.mean([one.phrase.announced for one in group]) < 1 / 3)
    return sorted(map(_Action, steps), key=lambda action: (-len(action.places), action.name.text))


def _best(actions: Sequence[_Action]) -> list[_Action]:
    actions = sorted((action for action in actions if len(action.places) > 1), key=lambda action: -action.merit)
    if len(common := [action for action in actions if len(action.places) > 2]) >= _FEWEST_STEPS:
        actions = common
    chosen: dict[tuple[str, str], _Action] = {}
    for action in actions:
        # `Cut it` adds nothing to `Cut the roll`.
        repeats = not action.name.thing and any(verb == action.name.key[0] for verb, _ in chosen)
        if action.merit >= _OF_THE_BEST * actions[:3][-1].merit and len(chosen) < _MOST_STEPS and not repeats:
            chosen.setdefault(action.name.key, action)
    return list(chosen.values())


def discover_steps(videos: Sequence[Speech], embed: Embed) -> list[DiscoveredStep]:
    """In their usual order."""
    if not (sayings := _sayings(videos, embed)):
        return []
    actions = _grouped(sayings, lambda phrase: phrase.key)[:_MOST_ACTIONS]
    for _ in range(2 if actions else 0):  # once joined, actions have clearer settings, and more of them prove to be one
        actions = sorted(_joined(actions, embed), key=lambda action: -len(action.places))
    chosen = _best(actions)
    if sum(len(action.places) >= _MANY * len(videos) for action in chosen) < 3:
        # Videos that work on different things may still share what they do to them.
        worked = [saying for saying in sayings if not (saying.phrase.only_handles or saying.phrase.announced)]
        chosen = max(
            chosen, _best(_grouped(worked, lambda phrase: phrase.verb)), key=lambda some: sum(one.merit for one in some)
        )
    found = (
        DiscoveredStep(one.name.text.capitalize(), one.name.thing, len(one.places), round(one.position, 3))
        for one in chosen
    )
    return sorted(found, key=lambda step: step.position)
