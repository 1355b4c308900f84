"""Which of the narrators' actions are a task's steps, and which of those it has already.

    the chance that an action is a step = sigmoid(w . features)
    sameness = (the chance that its wording names the other step + how well its quotes say that step) / 2

The second term is a share of how well they say the action itself. A quote runs on into the next step, so that term
counts only if the action's own clauses have something of the other step too.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from scriptgraph.networks.heads import Features, linear, shipped_weights
from scriptgraph.reader.pairs import SAYS, Voice
from scriptgraph.reader.passages import Speech, quote
from scriptgraph.reader.shortlist import embed_steps, skimmed_chances
from scriptgraph.reader.trained import Listener
from scriptgraph.records import Library, Step
from scriptgraph.steps.actions import Action, usualness, written
from scriptgraph.text.words import WORDS

# that the reader reads
_MOST_ACTIONS = 50
_QUOTES = 4
_A_COMMON_VERB = 30  # written lists
# chances
_A_STEP = 0.55
_FOR_WANT_OF_BETTER = 0.3
# the lower will do until there are so few steps, and for what this share of the videos name
_FEW = 4
_COMMON = 0.25
_NEAREST = 3  # steps that an action is read against
_SOMETHING_OF_IT = 0.2
# so near in the videos and done to one thing, it takes less sameness
_ONE_PLACE = 0.05
_AS_A_TWIN = 0.2
# the sameness from which it is that step; a list's words are further from speech
_AS_FOUND = 0.38
_AS_LISTED = 0.25


@dataclass(frozen=True, slots=True)
class Candidate:
    text: str
    videos: int  # that name it
    position: float
    thing: str = ""  # the stem of its object
    quotes: tuple[str, ...] = ()  # each from another video
    clauses: tuple[str, ...] = ()  # of each quote, the words that name it


def _places(action: Action, videos: Sequence[Speech]) -> np.ndarray:
    return np.array([(one.passage + 0.5) / len(videos[one.video].passages) for one in action.one_a_video])


def weigh(actions: Sequence[Action], videos: Sequence[Speech], listener: Listener) -> tuple[list[Candidate], Features]:
    """The commonest actions, and their features."""
    actions = actions[:_MOST_ACTIONS]
    candidates = []
    rows = []
    quotes = [[quote(videos[one.video].wording, one.passage) for one in own.one_a_video[:_QUOTES]] for own in actions]
    read = listener.reader.videos([[(words, str(one.phrase)) for words in own] for one, own in zip(actions, quotes)])
    texts = tuple(Step(str(action.phrase)) for action in actions)
    skimmed = skimmed_chances(videos, embed_steps(Library("", texts), listener.encoder)).sum(axis=0) if texts else ()
    for action, own, chances, at_a_glance in zip(actions, quotes, read, skimmed):
        phrase = action.phrase
        places = _places(action, videos)
        says = float(chances[:, SAYS].mean())
        clauses = tuple(one.phrase.clause for one in action.one_a_video[:_QUOTES])
        position = round(float(np.median(places)), 3)
        candidates.append(Candidate(str(phrase), action.videos, position, action.core[1], tuple(own), clauses))
        features = {
            "bias": 1,
            "videos": np.log(action.videos),
            "all_videos": np.log(len(videos)),
            "videos_at_a_glance": np.log(at_a_glance),
            "says": logit(says),
            "object_named": np.log(0.5 + sum(bool(one.phrase.thing) for one in action.one_a_video)),
            "written_verb": np.log1p(min(written(phrase), _A_COMMON_VERB)),
            "usual_frame": np.log(usualness(phrase)),
            "has_a_place": bool(phrase.other),
            "one_names_the_place": action.videos_with_its_place == 1,
            "light_verb": phrase.verb in WORDS["light_verbs"],
            "letting": phrase.letting,
            "only_handling": phrase.verb in WORDS["handling"] and not (phrase.other or phrase.letting),
            "spread": (np.abs(places - np.median(places)).sum() + 0.3) / (len(places) + 1),  # advice is given anywhere
        }
        rows.append(features)
    return candidates, {name: np.array([row[name] for row in rows], float) for row in rows[:1] for name in row}


def _said_as_well(wordings: Sequence[str], action: str, steps: Sequence[str], listener: Listener) -> np.ndarray:
    """How well the wordings say each step, as a share of how well they say the action."""
    pairs = [[(words, step) for words in wordings] for step in (action, *steps)]
    itself, *others = (chances[:, SAYS].mean() for chances in listener.reader.videos(pairs))
    return (np.array(others) / itself).clip(max=1)


def _is_one_of(steps: Sequence[str], candidate: Candidate, sameness: float, listener: Listener) -> bool:
    """Whether it has this much sameness to one of its nearest steps. Only what could decide that is read."""
    if not steps:
        return False
    own, *others = listener.encoder([candidate.text, *steps])
    likeness = (np.array(others) @ own).round(3)
    nearest = [steps[step] for step in np.argsort(-likeness, kind="stable")[:_NEAREST]]
    named = listener.reader.against(candidate.text, nearest, Voice.NAME)[:, SAYS]
    if not candidate.clauses:
        return bool(named.max() >= sameness)
    if named.max() / 2 >= sameness:
        return True
    by_clauses = _said_as_well(candidate.clauses, candidate.text, nearest, listener)
    return any(
        (chance + _said_as_well(candidate.quotes, candidate.text, [step], listener)[0]) / 2 >= sameness
        for step, chance, has_of_it in zip(nearest, named, by_clauses)
        if has_of_it >= _SOMETHING_OF_IT
    )


def is_listed(candidate: Candidate, steps: Sequence[str], listener: Listener) -> bool:
    return _is_one_of(steps, candidate, _AS_LISTED, listener)


def _is_found(candidate: Candidate, chosen: Sequence[Candidate], listener: Listener) -> bool:
    near = (one for one in chosen if abs(one.position - candidate.position) <= _ONE_PLACE)
    twins = [one.text for one in near if one.thing == candidate.thing]
    every = [one.text for one in chosen]
    return _is_one_of(every, candidate, _AS_FOUND, listener) or _is_one_of(twins, candidate, _AS_A_TWIN, listener)


def choose(
    actions: Sequence[Action], videos: Sequence[Speech], listed: Sequence[str], listener: Listener
) -> list[Candidate]:
    """The steps beyond those `listed`, each under its best wording, the best first."""
    if not actions:
        return []
    candidates, features = weigh(actions, videos, listener)
    chances = expit(linear(shipped_weights().step, features)).round(3).tolist()
    chosen = list[Candidate]()
    ranked = sorted(zip(chances, candidates), key=lambda pair: (pair[0] < _A_STEP, -pair[0] * pair[1].videos))
    for chance, candidate in ranked:
        will_do = candidate.videos >= max(_COMMON * len(videos), 3) or len(listed) + len(chosen) < _FEW
        if chance < (_FOR_WANT_OF_BETTER if will_do else _A_STEP) or is_listed(candidate, listed, listener):
            continue
        if not _is_found(candidate, chosen, listener):
            chosen.append(candidate)
    return chosen
