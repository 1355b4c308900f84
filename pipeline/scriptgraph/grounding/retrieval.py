"""Finding a task's videos by their titles."""

import re
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations

import numpy as np

from scriptgraph.compute import best_device
from scriptgraph.text.titles import task_key, title_readings
from scriptgraph.text.vectors.encoder import Embed
from scriptgraph.text.words import contradicts, negated, stem, stem_list, stems, words

_GPU_K = 2048  # the most neighbours that a GPU index returns
_TITLES_AT_ONCE = 50_000
_MISSING_WORDS = 0.18
_SOME = 0.1  # of a task's videos
_ALL_WORDS = 0.15


def search(vectors: np.ndarray, queries: np.ndarray, least: float) -> Iterator[tuple[int, int, float]]:
    """Every (query, vector, cosine) with a cosine above `least`. The search is exact."""
    if sys.platform == "darwin":  # FAISS and torch each bring an OpenMP there, and are reported to crash together
        for query, vector in enumerate(queries):
            cosines = vectors @ vector
            yield from ((query, found, float(cosines[found])) for found in np.flatnonzero(cosines > least).tolist())
        return
    import faiss

    index = faiss.IndexFlatIP(vectors.shape[1])
    index.add(vectors)
    pending = np.arange(len(queries))
    if best_device() == "cuda" and faiss.get_num_gpus():
        # A GPU has no range search. Take its top k, and leave the queries that fill it to the CPU.
        cosines, found = faiss.index_cpu_to_all_gpus(index).search(queries, min(_GPU_K, len(vectors)))
        full = cosines[:, -1] > least
        for query, rank in np.argwhere((cosines > least) & ~full[:, None]).tolist():
            yield query, int(found[query, rank]), float(cosines[query, rank])
        pending = pending[full]
    if len(pending):
        limits, cosines, found = index.range_search(queries[pending], least)
        yield from zip(np.repeat(pending, np.diff(limits).astype(int)).tolist(), found.tolist(), cosines.tolist())


def similar_titles(
    tasks: Sequence[str], titles: Sequence[str], embed: Embed, k2: float
) -> dict[tuple[str, str], float]:
    """The cosine of each (task, title) above k2, by the title's best reading.

    A long title dilutes its cosine, so one that holds all of a task's three or more keywords needs less.
    """
    queries = embed([title_readings(task)[0] for task in tasks])
    keywords = list(map(_keywords, tasks))
    best: dict[tuple[str, str], float] = {}
    for first in range(0, len(titles) if tasks else 0, _TITLES_AT_ONCE):
        readings = [
            (title, reading) for title in titles[first : first + _TITLES_AT_ONCE] for reading in title_readings(title)
        ]
        for query, found, cosine in search(embed([reading for _, reading in readings]), queries, k2 - _ALL_WORDS):
            pair = tasks[query], readings[found][0]
            if cosine > k2 or (len(keywords[query]) > 2 and keywords[query] <= stems(readings[found][1])):
                best[pair] = max(best.get(pair, 0), round(cosine, 3))
    return best


def _keywords(task: str) -> set[str]:
    return stems(task_key(task)) - {"make", "get"} - negated(task)


def _action(task: str) -> set[str]:
    """The task's verb, which has many synonyms: `grow`, or `get rid`."""
    return stems(re.split(r"(?<!^get) ", task_key(task))[0])


def _spaced_like(task: str, text: str) -> str:
    """`icecream` and `stovetop` as the two words that the task has."""
    joined = {first + second: f"{first} {second}" for first, second in permutations(words(task), 2)}
    return re.sub(r"\w+", lambda word: joined.get(word[0].casefold(), word[0]), text)


def _outweighed(task: str, title: str, margin: float) -> bool:
    """Whether the cosine lies far enough above k2, by `margin`, to pay for the task's words that the title lacks."""
    missing = _keywords(task) - stems(title)
    # `How to` brings a verb. If that is not the task's, the title may teach something else: carving, not growing.
    other_verb = "how to" in title.casefold() and bool(missing & _action(task))
    return margin >= _MISSING_WORDS * (len(missing) + other_verb) / max(len(stems(task_key(task))), 1)


def is_doubtful(task: str, title: str) -> bool:
    """Whether the title lacks a word of the task, or its `without`. A cosine makes little of either."""
    return bool(_keywords(task) - stems(title) or (negated(task) and not negated(task) & negated(title)))


def settle(task: str, titles: Mapping[str, tuple[str, float]], speech: Mapping[str, str]) -> dict[str, str]:
    """By video, why it is not of this task, or nothing. `titles` has each video's title and margin over k2, and
    `speech` the captions of those whose title is doubtful."""
    titles = {video: (_spaced_like(task, title), margin) for video, (title, margin) in titles.items()}
    speech = {video: _spaced_like(task, text) for video, text in speech.items()}
    said, action = {video: Counter(stem_list(speech.get(video, ""))) for video in titles}, _action(task)

    def lacks(video: str) -> set[str]:
        # A thing that is named once may be an aside, such as "don't use the microwave".
        missing = _keywords(task) - stems(titles[video][0])
        return {word for word in missing if said[video][word] < (1 if word in action else 2)}

    lacking = {video: lacks(video) for video in titles}
    # A word that hardly any of the videos has, such as `office` in the user's own title, sets none of them apart.
    absent = Counter(word for missing in lacking.values() for word in missing)
    qualifiers = {word for word, count in absent.items() if count <= (1 - _SOME) * len(titles)} - action
    spelled = {stem(word): word for word in words(task)}
    reasons = {}
    for video, (title, margin) in titles.items():
        restricted = negated(task) & (negated(title) | negated(speech.get(video, "")))
        if contradicts(task, title):
            reasons[video] = "its title says the opposite of the task"
        elif negated(task) and not restricted and all(said[video][word] for word in negated(task)):
            reasons[video] = "it speaks of what the task does without"
        elif lacking[video] & qualifiers or (lacking[video] and not _outweighed(task, title, margin)):
            reasons[video] = f"neither title nor captions speak of “{spelled[min(lacking[video])]}”"
        else:
            reasons[video] = ""
    return reasons


def speaks_of(task: str, said: set[str], share: float = 0.75) -> bool:
    """A cheap first test for a video with no title: its captions hold the words of the task's name."""
    keywords = stems(task_key(task))
    return bool(keywords) and len(keywords & said) >= share * len(keywords)
