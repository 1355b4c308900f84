"""A task's steps from its narration: the actions that many videos say, at a steady place in their order.

The phrases of the narration suggest actions, and the reader's skim gives the chance p that a video says each.

    merit = (the sum of p over the videos) * the phrase's weight * (1 - the spread of its places / 0.35)

The best action is taken, and its own chance at the same passages is taken off the others' p.
Shapes are for V videos and K actions.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean, mode

import numpy as np
from scipy.special import expit

from scriptgraph.heads.linear import linear, log_odds, shipped_weights, terms
from scriptgraph.reader.narration import embed_steps, skim_features
from scriptgraph.reader.passages import Speech
from scriptgraph.records import Library, Step
from scriptgraph.steps.findings import DiscoveredStep
from scriptgraph.text.phrases import Phrase, find_phrases, usual_verbs
from scriptgraph.text.vectors.encoder import Embed
from scriptgraph.text.words import stem

_SOCIAL = 0.15  # words this likely to be a greeting or a sign-off name no step
_INSTRUCTION = 0.3  # a phrase that sounds less like an instruction than this weighs less
_FEW, _MOST_ACTIONS = 4, 40
_WIDEST_SPREAD = 0.35  # of a video's length; advice is given anywhere
_OF_THE_BEST = 0.25  # a step's least merit, beside that of the third best
_SAID = 0.2  # the skim's chance from which a video counts for a step


def _suggested(videos: Sequence[Speech]) -> list[tuple[float, Phrase]]:
    """Each verb and thing in its commonest wording. It weighs the root of its videos, if said as an instruction."""
    verbs, heads = usual_verbs([passage for video in videos for passage in video.passages]), shipped_weights()
    sayings = defaultdict(list)
    for video in videos:
        small_words = [terms(passage.text) for passage in video.passages]
        social, instruction = (expit(log_odds(head, small_words)) for head in (heads.social, heads.instruction))
        for phrase in find_phrases(video.passages):
            if phrase.verb in verbs and social[phrase.passage] < _SOCIAL:
                key = phrase.verb, stem(phrase.thing.split()[-1])
                sayings[key].append((video.video_id, instruction[phrase.passage], replace(phrase, passage=0)))
    # What only one video names is mostly its own or misheard, so it counts only where little is shared.
    shared = [group for group in sayings.values() if len({video for video, *_ in group}) > 1]
    weighed = [
        (len(set(naming)) ** 0.5 * min(fmean(told) / _INSTRUCTION, 1) ** 2, mode(phrases))
        for naming, told, phrases in (zip(*group) for group in (shared if len(shared) >= _FEW else sayings.values()))
    ]
    return sorted(weighed, key=lambda pair: -pair[0])[:_MOST_ACTIONS]


def discover_steps(videos: Sequence[Speech], embed: Embed) -> Iterator[DiscoveredStep]:
    """Best first."""
    if not (suggested := _suggested(videos)):
        return
    weights, phrases = zip(*suggested)
    steps = embed_steps(Library("", tuple(Step(phrase.text.capitalize()) for phrase in phrases)), embed)
    skims = [expit(linear(shipped_weights().skim, skim_features(video, steps))) * video.spoken for video in videos]
    passage = np.array([one.argmax(axis=0) for one in skims])  # [V, K]
    there = np.array([one[best] for one, best in zip(skims, passage)])  # [V, K, K]: all actions, at each one's passage
    said, place = there.diagonal(axis1=1, axis2=2), (passage + 0.5) / np.array([[len(one)] for one in skims])
    usual = np.average(place, axis=0, weights=said**2)
    spread = np.average(np.abs(place - usual), axis=0, weights=said**2)
    worth = np.array(weights) * np.maximum(1 - spread / _WIDEST_SPREAD, 0.05)

    unexplained, merits = said.copy(), list[float]()
    while (merit := unexplained.sum(axis=0) * worth * ((unexplained >= _SAID).sum(axis=0) > 1)).any():
        merits.append(merit[best := int(merit.round(6).argmax())])
        if merits[-1] < _OF_THE_BEST * merits[:3][-1]:
            return
        count = int((said[:, best] >= _SAID).sum())
        yield DiscoveredStep(steps.library.texts[best], phrases[best].thing, count, round(float(usual[best]), 3))
        unexplained = np.minimum(unexplained, np.maximum(said - there[:, :, best], 0))
