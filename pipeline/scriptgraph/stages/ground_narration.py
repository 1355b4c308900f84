"""A task is aligned again only when its steps, its videos or the settings have changed."""

from collections import deque
from concurrent.futures import Future
from dataclasses import replace

from pydantic import TypeAdapter

from scriptgraph.core.config import Params
from scriptgraph.core.files import digest, digest_code, replacing, write_json
from scriptgraph.core.progress import log, progress
from scriptgraph.core.records import Grounding, Library
from scriptgraph.embedding.cache import Cache
from scriptgraph.embedding.encoder import Encoder
from scriptgraph.embedding.executors import open_executor
from scriptgraph.evaluation.split import is_held_out
from scriptgraph.grounding.narration import Aligned, embed_steps, embed_videos, ground_task
from scriptgraph.workspace import layout
from scriptgraph.workspace.captions import Captions
from scriptgraph.workspace.tables import Retrieved, by_task, read_table, write_table

_IN_FLIGHT = 16  # tasks whose vectors are in memory at once
_ALIGNED = TypeAdapter(Aligned)


def run(params: Params) -> None:
    libraries = list(read_table(layout.LABELLED_GROUNDING / "libraries.parquet", Library))
    retrieved = by_task(read_table(layout.RETRIEVED, Retrieved))
    captions, cache, code = (
        Captions([layout.VIDEOS, layout.ARRIVALS]),
        Cache(layout.CACHE),
        digest_code("grounding", "embedding"),
    )
    aligned: dict[str, Aligned] = {}
    running: deque[tuple[str, str, Future[Aligned]]] = deque()
    fresh = 0

    def collect(leave: int) -> None:
        while running and (len(running) > leave or running[0][2].done()):
            task, key, future = running.popleft()
            aligned[task] = future.result()
            cache.put({key: _ALIGNED.dump_json(aligned[task])})

    with open_executor(params.cluster.scheduler) as executor:
        encoder = Encoder(params.encoder, cache, executor)
        for library in progress(libraries, "tasks"):
            rows = {row.video_id: row for row in retrieved.get(library.task, ()) if not row.dropped}
            if not (rows and library.steps):
                continue
            key = digest(
                code,
                encoder.revision,
                params.encoder.int8,
                params.narration,
                params.split,
                library,
                list(rows.values()),
            )
            if known := cache.get([key]):
                aligned[library.task] = _ALIGNED.validate_json(known[key])
                continue
            videos = [replace(video, title=rows[video.video_id].title) for video in captions.load(rows)]
            heard = embed_videos(sorted(videos, key=lambda video: video.video_id), encoder, params.narration)
            pinned = {video for video, row in rows.items() if row.found_by == "overrides"}
            held_out = {video for video in rows if is_held_out(video, params.split.train_share)}
            work = executor.submit(
                ground_task, library, embed_steps(library, encoder), heard, params.narration, pinned, held_out
            )
            running.append((library.task, key, work))
            fresh += 1
            collect(_IN_FLIGHT)
        collect(0)

    groundings = [video for library in libraries if library.task in aligned for video in aligned[library.task].videos]
    groundings += [
        Grounding(task, row.video_id, (), title=row.title, dropped=row.dropped or "the task has no steps")
        for task, rows in retrieved.items()
        for row in rows
        if row.dropped or task not in aligned
    ]
    with replacing(layout.NARRATED_GROUNDING) as folder:
        write_json(folder / "encoder.json", {"model": params.encoder.model, "revision": encoder.revision})
        kept = (
            library.keep(aligned[library.task].kept) if library.task in aligned else library for library in libraries
        )
        write_table(folder / "libraries.parquet", Library, kept)
        write_table(folder / "groundings.parquet", Grounding, groundings)
    log.info("Aligned %d of %d tasks anew, and embedded %d new texts", fresh, len(aligned), encoder.embedded)
