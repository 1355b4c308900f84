from collections import defaultdict
from collections.abc import Iterator

from scriptgraph.core.config import Params
from scriptgraph.core.progress import log, progress
from scriptgraph.core.records import Title
from scriptgraph.core.wording import stems
from scriptgraph.embedding.cache import Cache
from scriptgraph.embedding.encoder import Encoder
from scriptgraph.embedding.executors import open_executor
from scriptgraph.grounding.retrieval import near_miss, similar_titles, speaks_of
from scriptgraph.sources.overrides import Choice, read_overrides
from scriptgraph.workspace import layout
from scriptgraph.workspace.captions import Captions
from scriptgraph.workspace.tables import Retrieved, TaskLibrary, read_table, write_table

_Found = dict[str, tuple[str, float, str]]  # by video: how it was found, the cosine, and why it is dropped


def _titles(captions: Captions) -> tuple[dict[str, str], dict[str, list[Title]]]:
    """Each video's own title, and the videos under each text that is searched."""
    own, listed = {}, []
    for title in captions.titles():
        if title.video_id in captions.digests:
            if title.listed:
                listed.append(title)
            else:
                own[title.video_id] = title.text
    searched = defaultdict(list)
    for title in [*(Title(*entry) for entry in own.items()), *(title for title in listed if title.video_id not in own)]:
        searched[title.text].append(title)
    return own, searched


def _chosen(
    task: str, found: _Found, choice: Choice, captions: Captions, titles: dict[str, str]
) -> Iterator[Retrieved]:
    for video in choice.pin:
        if video in captions.digests:
            found[video] = "overrides", 1.0, ""
        else:
            log.warning("overrides.yaml, %s: the pinned video %s has no captions here", task, video)
    for video, (how, cosine, dropped) in sorted(found.items()):
        reason = "excluded in overrides.yaml" if video in choice.exclude else dropped
        yield Retrieved(task, video, titles.get(video, ""), how, cosine, captions.digests[video], reason)


def run(params: Params) -> None:
    tasks = [entry.library.task for entry in read_table(layout.LIBRARIES, TaskLibrary)]
    captions, overrides = Captions([layout.VIDEOS, layout.ARRIVALS]), read_overrides(layout.OVERRIDES)
    own, searched = _titles(captions)
    found: dict[str, _Found] = {task: {} for task in tasks}
    with open_executor(params.cluster.scheduler) as executor:
        embed = Encoder(params.encoder, Cache(layout.CACHE), executor)
        similar = similar_titles(tasks, sorted(searched), embed, params.retrieve.k2)
    for (task, text), cosine in sorted(similar.items(), key=lambda item: item[1]):
        dropped = "title is a near miss" if near_miss(task, text, cosine - params.retrieve.k2) else ""
        for title in searched[text]:
            found[task][title.video_id] = "task id" if title.listed else "title", cosine, dropped

    untitled = captions.digests.keys() - {title.video_id for titles in searched.values() for title in titles}
    if lacking := len(captions.digests) - len(own):
        log.info(
            "%d videos have no title: %d are found by their task ids and %d by their captions",
            lacking,
            lacking - len(untitled),
            len(untitled),
        )
    for video in progress(captions.load(untitled), "captions", len(untitled)):
        said = stems(" ".join(cue.text for cue in video.cues))
        for task in tasks:
            if speaks_of(task, said):
                found[task][video.video_id] = "captions", 0.0, ""

    rows = [row for task in tasks for row in _chosen(task, found[task], overrides.of(task).videos, captions, own)]
    write_table(layout.RETRIEVED, Retrieved, rows)
    kept = {row.video_id for row in rows if not row.dropped}
    log.info("%d of %d videos retrieved for some task", len(kept), len(captions.digests))
    for new in sorted(Captions([layout.ARRIVALS]).digests.keys() - kept)[:20]:
        log.warning(
            "Inbox video %s (%s) matches no task. Pin it in overrides.yaml if it should.",
            new,
            own.get(new, "no title"),
        )
