"""Which narrated videos belong to which task: by title, by captions, or because somebody says so."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import attrgetter, itemgetter
from typing import Protocol

from more_itertools import map_reduce

from scriptgraph.grounding.retrieval import settle, similar_titles, speaks_of
from scriptgraph.progress import log, progress
from scriptgraph.records import Retrieved, Title, Video
from scriptgraph.sources.overrides import EXCLUDED, Overrides
from scriptgraph.text.vectors.encoder import Embed
from scriptgraph.text.words import stems

VOUCHED_FOR = ("overrides", "labels")  # videos found so are used whatever their captions say
_Found = dict[str, tuple[str, float, str]]  # by video: how it was found, the cosine, and why it is dropped


class VideoStore(Protocol):
    digests: dict[str, str]  # of each video's captions
    sources: dict[str, str]

    def titles(self) -> Iterator[Title]: ...

    def load(self, video_ids: Iterable[str]) -> Iterator[Video]: ...


def find_videos(
    tasks: Sequence[str],
    store: VideoStore,
    vouched: Mapping[str, Mapping[str, str]],
    overrides: Overrides,
    embed: Embed,
    k2: float,
) -> Iterator[Retrieved]:
    """`vouched` has, for a task, the videos that are its own by their `labels` or their `folder`."""
    filed = {video for videos in vouched.values() for video, how in videos.items() if how == "folder"}
    titles = [title for title in store.titles() if title.video_id in store.digests]
    own = {title.video_id: title for title in titles if not title.listed}
    titles = [*own.values(), *(title for title in titles if title.video_id not in own)]
    searched = map_reduce((title for title in titles if title.video_id not in filed), attrgetter("text"))
    similar: dict[str, dict[str, tuple[Title, float]]] = defaultdict(dict)
    for (task, text), cosine in sorted(similar_titles(tasks, sorted(searched), embed, k2).items(), key=itemgetter(1)):
        similar[task] |= {title.video_id: (title, cosine) for title in searched[text]}
    found: dict[str, _Found] = defaultdict(dict)
    for task, videos in progress(similar.items(), "titles"):
        speech = {video.video_id: video.speech for video in store.load(videos)}
        reasons = settle(task, {video: title.text for video, (title, _) in videos.items()}, speech)
        for video_id, (title, cosine) in videos.items():
            found[task][video_id] = "task id" if title.listed else "title", cosine, reasons[video_id]

    untitled = store.digests.keys() - filed - {title.video_id for title in titles}
    if lacking := len(store.digests.keys() - filed - own.keys()):
        told = "%d videos have no title: %d are found by their task ids and %d by their captions"
        log.info(told, lacking, lacking - len(untitled), len(untitled))
    for video in progress(store.load(untitled), "captions", len(untitled)):
        said = stems(video.speech)
        for task in tasks:
            if speaks_of(task, said):
                found[task][video.video_id] = "captions", 0.0, ""

    for task in tasks:
        choice = overrides.of(task).videos
        sure = {**vouched.get(task, {}), **dict.fromkeys(choice.pin, "overrides")}
        found[task] |= {video_id: (how, 1.0, "") for video_id, how in sure.items() if video_id in store.digests}
        for video_id, (how, cosine, dropped) in sorted(found[task].items()):
            reason = EXCLUDED if video_id in choice.exclude else dropped
            title, source = own[video_id].text if video_id in own else "", store.sources.get(video_id, "")
            yield Retrieved(task, video_id, title, how, cosine, store.digests[video_id], reason, source)
