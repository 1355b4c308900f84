"""Which narrated videos belong to which task: by title, by captions, or because somebody says so."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import attrgetter, itemgetter
from typing import Any, Protocol

import numpy as np
from more_itertools import chunked, map_reduce

from scriptgraph.compute import working_device
from scriptgraph.networks.encoder import Embed
from scriptgraph.progress import log, progress
from scriptgraph.reader.trained import names_step
from scriptgraph.records import Retrieved, Title, Video, by_video
from scriptgraph.storage.cache import Cache
from scriptgraph.storage.versions import result_key
from scriptgraph.text.titles import keywords_of, task_key, title_readings
from scriptgraph.text.words import negated, stem, stem_list, stems, words

_GPU_K = 2048  # the most neighbours that a GPU index returns
_FEW_PAIRS = 500_000  # are compared in less time than importing FAISS takes
_TITLES_AT_ONCE = 50_000
_SOME = 0.1  # of a task's videos
_ALL_WORDS = 0.15  # less cosine is needed by a title with all of a task's keywords
_SPOKEN_SHARE = 0.75  # of a task's words, which a video without a title has to say


def search(vectors: np.ndarray, queries: np.ndarray, least: float) -> Iterator[tuple[int, int, float]]:
    """Every (query, vector, cosine) with a cosine above `least`. The search is exact."""
    # On macOS, FAISS and torch each bring an OpenMP, and are reported to crash together.
    if len(vectors) * len(queries) < _FEW_PAIRS or sys.platform == "darwin":
        for query, vector in enumerate(queries):
            cosines = vectors @ vector
            yield from ((query, found, float(cosines[found])) for found in np.flatnonzero(cosines > least).tolist())
        return
    import faiss

    index = faiss.IndexFlatIP(vectors.shape[1])
    index.add(vectors)
    pending = np.arange(len(queries))
    if working_device() == "cuda" and faiss.get_num_gpus():
        try:
            # A GPU has no range search. Take its top k, and leave the queries that fill it to the CPU.
            on_the_gpu = faiss.index_cpu_to_gpu(faiss.StandardGpuResources(), 0, index)
            cosines, found = on_the_gpu.search(queries, min(_GPU_K, len(vectors)))
        except RuntimeError as error:
            log.warning("The titles cannot be searched on the GPU (%s), so they are on the CPU", error)
        else:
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
    keywords = list(map(keywords_of, tasks))
    best: dict[tuple[str, str], float] = {}
    for some in chunked(titles if tasks else (), _TITLES_AT_ONCE):
        readings = [(title, reading) for title in some for reading in title_readings(title)]
        for query, found, cosine in search(embed([reading for _, reading in readings]), queries, k2 - _ALL_WORDS):
            pair = tasks[query], readings[found][0]
            if cosine > k2 or (len(keywords[query]) > 2 and keywords[query] <= stems(readings[found][1])):
                best[pair] = max(best.get(pair, 0), round(cosine, 3))
    return best


def _does_the_task(title: str, task: str) -> bool:
    """Whether a title with another verb names the task: as it stands, or with that verb done to the task's things."""
    things = [word for word in words(task) if stem(word) in keywords_of(task)][1:]
    names = [" ".join([verb, *things]) for verb in re.findall(r"\bhow to (\w+)", title.casefold())]
    return any(names_step(name, task_key(task)) for name in (task_key(title), *names))


def settle(task: str, titles: Mapping[str, str], speech: Mapping[str, str]) -> dict[str, str]:
    """By video, why it is not of this task, or nothing. A cosine makes little of one word, or of a `without`."""
    lacked = {video: negated(f"{title}. {speech[video]}") for video, title in titles.items()}
    named = {video: stems(title) | (stems(speech[video]) - lacked[video]) for video, title in titles.items()}
    keywords = keywords_of(task)
    without = negated(task)
    # A word that hardly any of the videos has, such as `office` in the user's own title, sets none of them apart.
    telling = {word for word in keywords if sum(word in own for own in named.values()) > _SOME * len(named)}
    action = set([word for word in stem_list(task_key(task)) if word in keywords][:1])  # it has many synonyms
    spelled = {stem(word): word for word in words(task)}
    reasons = dict.fromkeys(titles, "")
    for video, title in titles.items():
        lacking = telling - named[video]
        if without and without <= named[video] and not without & lacked[video]:
            reasons[video] = "it speaks of what the task does without"
        elif negated(title) & keywords:
            reasons[video] = "it does without what the task needs"
        elif lacking and not (lacking == action and _does_the_task(title, task)):
            reasons[video] = f"neither title nor captions speak of “{spelled[min(lacking)]}”"
    return reasons


def speaks_of(task: str, said: set[str]) -> bool:
    """A cheap first test for a video with no title: its captions hold the words of the task's name."""
    keywords = stems(task_key(task))
    return bool(keywords) and len(keywords & said) >= _SPOKEN_SHARE * len(keywords)


class VideoStore(Protocol):
    entries: dict[str, Any]  # by video id, each with its `digest`, `source` and `pictures_digest`

    def titles(self) -> Iterator[Title]: ...

    def stream(self, video_ids: Iterable[str]) -> Iterator[Video]: ...


_Found = dict[str, dict[str, tuple[str, str]]]  # by task and video: how it was found, and why it is dropped


def _by_titles(
    tasks: Sequence[str], titles: Iterable[Title], store: VideoStore, embed: Embed, k2: float, cache: Cache
) -> _Found:
    by_text = map_reduce(titles, attrgetter("text"))
    similar: dict[str, dict[str, Title]] = defaultdict(dict)
    for (task, text), _ in sorted(similar_titles(tasks, sorted(by_text), embed, k2).items(), key=itemgetter(1)):
        similar[task] |= by_video(by_text[text])  # a video's best title comes last

    def settled(task: str, titles: dict[str, str]) -> dict[str, str]:
        return settle(task, titles, {video.video_id: video.speech for video in store.stream(titles)})

    found: _Found = defaultdict(dict)
    for task, videos in progress(similar.items(), "titles"):
        texts = {video: title.text for video, title in videos.items()}
        key = result_key("evidence", task, texts, [store.entries[video].digest for video in texts])
        reasons = cache.remember(key, dict[str, str], settled, task, texts)
        for video, title in videos.items():
            found[task][video] = "task id" if title.listed else "title", reasons[video]
    return found


def find_videos(
    tasks: Sequence[str],
    store: VideoStore,
    vouched: Mapping[str, Mapping[str, str]],
    embed: Embed,
    k2: float,
    cache: Cache,
) -> Iterator[Retrieved]:
    """`vouched` has, for a task, the videos that are its own by `overrides`, their `labels` or their `folder`."""
    filed = {video for videos in vouched.values() for video, how in videos.items() if how == "folder"}
    loose = store.entries.keys() - filed
    titles = list(store.titles())
    own = {title.video_id: title for title in titles if not title.listed}
    listed = [title for title in titles if title.video_id not in own]
    searched = [title for title in (*own.values(), *listed) if title.video_id in loose]
    found = _by_titles(tasks, searched, store, embed, k2, cache)

    untitled = loose - {title.video_id for title in searched}
    if lacking := len(loose - own.keys()):
        told = "%d videos have no title: %d are found by their task ids and %d by their captions"
        log.info(told, lacking, lacking - len(untitled), len(untitled))
    for video in progress(store.stream(untitled), "captions", len(untitled)):
        said = stems(video.speech)
        for task in tasks:
            if speaks_of(task, said):
                found[task][video.video_id] = "captions", ""

    for task in tasks:
        found[task] |= {video_id: (how, "") for video_id, how in vouched.get(task, {}).items()}
        for video_id, (how, dropped) in sorted(found[task].items()):
            if entry := store.entries.get(video_id):
                title = own[video_id].text if video_id in own else ""
                yield Retrieved(task, video_id, title, how, entry.digest, dropped, entry.source, entry.pictures_digest)
