"""Matching a task's step labels to article steps."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from scriptgraph.core.config import LabelParams
from scriptgraph.core.records import Grounding, Library, Mention, Segment, Step, Task
from scriptgraph.core.wording import contradicts, stem, stems, words
from scriptgraph.embedding.encoder import Embed
from scriptgraph.grounding.actions import same_action
from scriptgraph.sources.labelled import label_key

_CONTEXT, _COVERAGE, _PLACE, _CONTRADICTION, _OTHER_ACTION = 0.4, 0.55, 0.3, 0.3, 0.2
_ENOUGH_LABELS = 3  # with fewer steps than this from labels, the article's steps stay too


@dataclass(frozen=True, slots=True)
class Match:
    label: str
    step: int | None
    score: float
    nearest: int | None = None


def greedy_matches(labels: Sequence[str], steps: Sequence[str], embed: Embed, k1: float) -> list[Match]:
    """The paper's rule: best pairs first, each step used once."""
    cosines = embed(labels) @ embed(steps).T
    matches = [Match(label, None, float(row.max()), int(row.argmax())) for label, row in zip(labels, cosines)]
    while cosines.max() >= k1:
        label, step = map(int, np.unravel_index(cosines.argmax(), cosines.shape))
        matches[label] = replace(matches[label], step=step, score=float(cosines[label, step]))
        cosines[label], cosines[:, step] = -1, -1
    return matches


def match_scores(
    task: str, labels: Sequence[str], steps: Sequence[str], places: Sequence[float], embed: Embed
) -> np.ndarray:
    """[labels, steps]. `places` says how far through its article each step is, from 0 to 1."""
    vectors, topic = embed(steps), embed([task])[0]
    # Set in its task, `start loose` comes to mean wheel nuts. The task's own direction is then taken out again.
    in_context = embed([f"{task}: {label}" for label in labels]) - topic / 2
    in_context /= np.linalg.norm(in_context, axis=1, keepdims=True)
    scores = (1 - _CONTEXT) * embed(labels) @ vectors.T + _CONTEXT * in_context @ vectors.T
    said = [stems(step) for step in steps]
    uses = Counter(word for label in labels for word in stems(label))
    for row, label in enumerate(labels):
        telling = {word: 1 / uses[word] for word in sorted(stems(label))}
        for column, step in enumerate(steps):
            covered = sum(weight for word, weight in telling.items() if word in said[column]) / (
                sum(telling.values()) or 1
            )
            scores[row, column] += (
                _COVERAGE * covered
                - _PLACE * abs((row + 0.5) / len(labels) - places[column])
                - _CONTRADICTION * contradicts(label, step)
                - _OTHER_ACTION * (1 - same_action(label, step))
            )
    return scores


def match_labels(task: str, labels: Sequence[str], library: Library, embed: Embed, params: LabelParams) -> list[Match]:
    if not library.steps:
        return [Match(label, None, 0.0) for label in labels]
    if params.method == "paper":
        return greedy_matches(labels, library.texts, embed, params.k1)
    last = {
        step.article: max(other.place for other in library.steps if other.article == step.article)
        for step in library.steps
    }
    places = [(step.place - 0.5) / last[step.article] for step in library.steps]
    matches = []
    for label, scores in zip(labels, match_scores(task, labels, library.texts, places, embed)):
        same = [step for step, text in enumerate(library.texts) if words(text) == words(label)]
        best = same[0] if same else int(scores.argmax())
        score = 1.0 if same else round(min(float(scores[best]), 1.0), 3)
        agrees = same_action(label, library.texts[best]) and not contradicts(label, library.texts[best])
        sure = bool(same) or (score >= params.confidence and agrees)
        matches.append(Match(label, best if sure else None, score, best))
    return matches


def _by_video(segments: Sequence[Segment]) -> dict[str, list[Segment]]:
    videos = defaultdict(list)
    for segment in sorted(segments, key=lambda segment: (segment.video_id, segment.start, segment.end, segment.label)):
        videos[segment.video_id].append(segment)
    return videos


def keep_apart(matches: Sequence[Match], segments: Sequence[Segment]) -> list[Match]:
    """Labels that one video uses side by side are different steps, even where one article step covers both."""
    step_of = {label_key(match.label): match.step for match in matches}
    crowded = {
        step_of[a]
        for video in _by_video(segments).values()
        for a, b in combinations({label_key(segment.label) for segment in video}, 2)
        if step_of[a] == step_of[b] and stems(a) != stems(b)
    }
    return [replace(match, step=None) if match.step in crowded else match for match in matches]


def ground_labelled(
    task: Task, library: Library, matches: Sequence[Match], segments: Sequence[Segment], own_words: Mapping[str, str]
) -> tuple[Library, list[Grounding]]:
    """The library that the labels make, and each video on it.

    A label without a match becomes the step that `own_words` gives for it, and is dropped if that has none.
    """
    steps, used = list(library.steps), {}
    added: dict[tuple[str, ...], int] = {}
    for match in matches:
        key = label_key(match.label)
        if match.step is not None:
            used[key] = match.step, match.score
            steps[match.step] = replace(steps[match.step], wordings=(*steps[match.step].wordings, match.label))
        elif key in own_words:
            meaning = tuple(stem(word) for word in words(own_words[key]) if word not in ("a", "an", "the")) or (key,)
            if added.setdefault(meaning, len(steps)) == len(steps):
                steps.append(Step(own_words[key][:1].upper() + own_words[key][1:]))
            used[key] = added[meaning], 1.0
    order = list(dict.fromkeys(step for step, _ in used.values()))
    whole = replace(library, steps=tuple(steps), methods=(*library.methods, tuple(order)), conflicts=())
    labels_suffice = not library.fixed and len(order) >= _ENOUGH_LABELS
    kept = order if labels_suffice else list(range(len(steps)))
    new = {old: step for step, old in enumerate(kept)}
    videos = []
    for video_id, labelled in _by_video(segments).items():
        matched = [(segment, *used[key]) for segment in labelled if (key := label_key(segment.label)) in used]
        mentions = tuple(
            Mention(new[step], segment.start, segment.end, score, segment.label) for segment, step, score in matched
        )
        videos.append(
            Grounding(task.name, video_id, mentions, labelled=True, dropped="" if mentions else "no label matched")
        )
    return replace(whole.keep(kept), fixed=True), videos
