"""Finding a task's videos by their titles."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from scriptgraph.core.hub import best_device
from scriptgraph.core.wording import contradicts, negated, stems, task_key
from scriptgraph.embedding.encoder import Embed

_GPU_K = 2048  # the most neighbours that a GPU index returns
_TITLES_AT_ONCE = 50_000
_MISSING_WORDS = 0.18
_DIVIDERS = re.compile(r"\s[-–—~/:]+\s|[|:!?()\[\]•]|\.\s")
_SALES_TALK = re.compile(
    r"\b(?:how (?:to|i|do (?:i|you))|diy|easy|easily|quick(?:ly)?|simple|(?:the )?(?:best|perfect|easiest)(?: way to)?|"
    r"homemade|at home|recipes?|tutorial|tips|step by step|for beginners|video)\b"
)


def title_readings(title: str) -> list[str]:
    """A title's parts, without the channel's name around them or the words that every title has."""
    whole = task_key(title)
    plain = (
        " ".join(re.sub(r"[^\w\s']", " ", _SALES_TALK.sub(" ", part)).split())
        for part in [whole, *_DIVIDERS.split(whole)]
    )
    return [reading for reading in dict.fromkeys(plain) if len(reading.split()) > 1] or [whole]


def search(vectors: np.ndarray, queries: np.ndarray, least: float) -> Iterator[tuple[int, int, float]]:
    """Every (query, vector, cosine) with a cosine above `least`. The search is exact."""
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
    """The cosine of each (task, title) above k2, by the title's best reading."""
    queries = embed([title_readings(task)[0] for task in tasks])
    best: dict[tuple[str, str], float] = {}
    for first in range(0, len(titles) if tasks else 0, _TITLES_AT_ONCE):
        readings = [
            (title, reading) for title in titles[first : first + _TITLES_AT_ONCE] for reading in title_readings(title)
        ]
        for query, found, cosine in search(embed([reading for _, reading in readings]), queries, k2):
            pair = tasks[query], readings[found][0]
            best[pair] = max(best.get(pair, 0), round(cosine, 3))
    return best


def near_miss(task: str, title: str, margin: float) -> bool:
    """Whether a word that the cosine makes little of sets the title apart: artificial, with, smoke for catch.

    `margin` is how far the cosine lies above k2. It has to pay for the share of the task's words that the title lacks.
    """
    lacks_the_restriction = bool(negated(task)) and not negated(task) & negated(title)
    keywords = stems(task_key(task))
    missing = keywords - stems(title) - {"make", "get"}
    # `How to` brings a verb. If that is not the task's, the title teaches something else: carving, not growing.
    other_verb = "how to" in title.casefold() and bool(missing & stems(task_key(task).partition(" ")[0]))
    share = (len(missing) + other_verb) / max(len(keywords), 1)
    return lacks_the_restriction or contradicts(task, title) or margin < _MISSING_WORDS * share


def speaks_of(task: str, said: set[str], share: float = 0.75) -> bool:
    """A cheap first test for a video with no title: its captions hold the words of the task's name."""
    keywords = stems(task_key(task))
    return bool(keywords) and len(keywords & said) >= share * len(keywords)
