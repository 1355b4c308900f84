"""Choosing a task's articles: keyword match, ranking by embedding, and a check that the topic is the same."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rapidfuzz import fuzz, process, utils

from scriptgraph.errors import ScriptgraphError
from scriptgraph.networks.encoder import Embed
from scriptgraph.params import LibraryParams
from scriptgraph.records import EXCLUDED, Task
from scriptgraph.text.titles import bare_title, task_key
from scriptgraph.text.words import negated, stems


@dataclass(frozen=True, slots=True)
class Candidate:
    title: str
    similarity: float
    dropped: str = ""


def _uncounted(title: str) -> list[str]:
    """The title, and what it would be if its last digit or two counted parts. `Vitamin B12` may be either."""
    return [title] + [title[:-digits] for digits in (1, 2) if re.search(rf"\S[1-9]\d{{{digits - 1}}}$", title)]


def _is_titled(title: str, name: str) -> bool:
    # After a digit there is no telling a counter from a longer number, so only one digit is taken for one.
    readings = _uncounted(task_key(title))[: 2 if name[-1:].isdigit() else 3]
    return any(stems(reading) == stems(task_key(name)) and negated(reading) == negated(name) for reading in readings)


class TitleIndex:
    def __init__(self, titles: Iterable[str]) -> None:
        self.titles = sorted(set(titles))
        self._holding: dict[str, list[str]] = defaultdict(list)
        for title in self.titles:
            for word in set().union(*map(stems, _uncounted(title))):
                self._holding[word].append(title)

    def matching(self, name: str, params: LibraryParams) -> list[str]:
        keywords = stems(bare_title(name))
        hits = Counter(title for word in keywords for title in self._holding.get(word, ()))
        found = [title for title, count in hits.items() if count >= params.keyword_share * len(keywords)]
        if len(found) < params.articles:
            found = [title for title, count in hits.items() if count >= params.relaxed_keyword_share * len(keywords)]
        return sorted(found)

    def titled(self, name: str) -> list[str]:
        rarest = min((self._holding.get(word, []) for word in stems(bare_title(name))), key=len, default=[])
        return [title for title in rarest if _is_titled(title, name)]

    def nearest(self, name: str) -> list[str]:
        found = process.extract(
            name, self.titles, scorer=fuzz.token_set_ratio, processor=utils.default_process, limit=3
        )
        return [title for title, _, _ in found]

    def resolve(self, task: str, names: Sequence[str]) -> list[str]:
        """The titles that overrides mean by `names`."""
        titles = []
        for name in names:
            if not (found := self.titled(name)):
                nearest = "; ".join(self.nearest(name))
                raise ScriptgraphError(f"overrides.yaml, {task}: there is no article {name!r}. The nearest: {nearest}.")
            titles += found
        return titles


def choose_articles(
    task: Task, index: TitleIndex, embed: Embed, params: LibraryParams, pins: Sequence[str], exclusions: Sequence[str]
) -> list[Candidate]:
    """The articles considered, best first, each kept or with the reason that it is not."""
    pinned = index.resolve(task.name, pins)
    excluded = index.resolve(task.name, exclusions)
    own = {title for name in (task.name, task.article) if name for title in index.titled(name)} - set(excluded)
    titles = sorted({*pinned, *own, *index.matching(task.name, params)})
    vectors = embed([task_key(task.name), *(re.sub(r"(?<=[^\d\s])\d$", "", task_key(title)) for title in titles)])
    cosines = (vectors[1:] @ vectors[0]).tolist()
    ranked = sorted(zip(titles, cosines), key=lambda pair: (pair[0] not in own, -round(pair[1], 3)))

    candidates: list[Candidate] = []
    for title, similarity in ranked:
        only_one_lacks = (negated(title) ^ negated(task.name)) & stems(title) & stems(task.name)
        if title in pinned:
            dropped = ""
        elif title in excluded:
            dropped = EXCLUDED
        elif sum(not candidate.dropped for candidate in candidates) >= params.articles:
            dropped = "ranked too low"
        elif title in own:
            dropped = ""
        elif own or pinned:
            dropped = "a variant or another task, and this task has an article of its own"
        elif similarity < params.topic_similarity or only_one_lacks:
            dropped = "about something else"
        else:
            dropped = ""
        candidates.append(Candidate(title, round(similarity, 3), dropped))
    return candidates
