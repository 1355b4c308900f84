"""What overrides.yaml says of a task's steps, in step ids. An entry that matches nothing is reported, not obeyed."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import networkx as nx

from scriptgraph.errors import ScriptgraphError
from scriptgraph.records import Grounding, Library, Pair
from scriptgraph.sources.overrides import Override
from scriptgraph.text.words import did_you_mean, words


@dataclass(frozen=True, slots=True)
class Corrections:
    required: frozenset[int] = frozenset()
    optional: frozenset[int] = frozenset()
    order: tuple[Pair, ...] = ()  # (earlier, later)
    rejected: frozenset[tuple[str, int]] = frozenset()  # (video, step)
    unmatched: list[str] = field(default_factory=list)

    @property
    def named(self) -> set[int]:
        return {*self.required, *self.optional, *(step for pair in self.order for step in pair)}


def _no_such(kind: str, name: str, among: Collection[str], key: str) -> str:
    return f"overrides.yaml, {key}: there is no {kind} {name!r}.{did_you_mean(name, among)}"


def resolve(override: Override, library: Library, videos: Sequence[Grounding]) -> Corrections:
    ids: dict[tuple[str, ...], int] = {(str(step),): step for step in range(len(library.steps))}
    ids |= {tuple(words(text)): step for step, text in reversed(list(enumerate(library.texts)))}
    shown = {(video.video_id, mention.step) for video in videos for mention in video.mentions}
    shown |= {(video.video_id, denial.step) for video in videos for denial in video.denials}
    known = {video.video_id for video in videos}
    unmatched: list[str] = []

    def steps(names: Sequence[str], key: str) -> list[int]:
        unmatched.extend(_no_such("step", name, library.texts, key) for name in names if tuple(words(name)) not in ids)
        return [ids[tuple(words(name))] for name in names if tuple(words(name)) in ids]

    for key, named in (("videos.pin", override.videos.pin), ("videos.exclude", override.videos.exclude)):
        unmatched += [_no_such("video", video, known, key) for video in named if video not in known]
    rejected = frozenset((entry.video, step) for entry in override.reject for step in steps([entry.step], "reject"))
    for video, step in sorted(rejected - shown):
        unmatched.append(f"overrides.yaml, reject: the video {video!r} has no mention of {library.texts[step]!r}.")
    required = frozenset(steps(override.required, "required"))
    optional = frozenset(steps(override.optional, "optional"))
    order = tuple(pair for names in override.order for pair in pairwise(steps(names, "order")))
    if both := required & optional:
        raise ScriptgraphError(
            f"overrides.yaml, {library.task}: {library.texts[min(both)]!r} is both required and optional. Choose one."
        )
    if not nx.is_directed_acyclic_graph(nx.DiGraph(order)):
        raise ScriptgraphError(f"overrides.yaml, {library.task}: `order` puts a step before itself. Correct it.")
    return Corrections(required, optional, order, rejected, unmatched)
