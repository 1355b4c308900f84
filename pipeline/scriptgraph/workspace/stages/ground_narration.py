"""A task is aligned again only when its steps, its videos or the settings have changed."""

from collections import deque
from concurrent.futures import Executor
from dataclasses import replace

from pydantic import TypeAdapter

from scriptgraph.compute import open_executor
from scriptgraph.files.cache import Cache
from scriptgraph.files.digests import digest, digest_code
from scriptgraph.files.disk import replacing, write_json
from scriptgraph.grounding.batches import Batches
from scriptgraph.grounding.finding import VOUCHED_FOR
from scriptgraph.grounding.labelled import finished
from scriptgraph.params import Params
from scriptgraph.progress import log, progress
from scriptgraph.reader.reading import Reader
from scriptgraph.reader.shortlist import embed_steps
from scriptgraph.records import Grounding, Library, Retrieved, Video
from scriptgraph.text.vectors.encoder import Encoder
from scriptgraph.workspace import layout
from scriptgraph.workspace.captions import all_captions
from scriptgraph.workspace.grounded import held_out_videos, read_libraries
from scriptgraph.workspace.tables import by_task, read_table, write_table

_IN_FLIGHT = 16  # tasks that wait for the executor at once
_VIDEOS = TypeAdapter(tuple[Grounding, ...])


def _align(
    params: Params, retrieved: dict[str, list[Retrieved]], encoder: Encoder, executor: Executor, cache: Cache
) -> dict[str, str]:
    """Bring each task's alignment into the cache, and give its key there."""
    captions, held_out, code = all_captions(), held_out_videos(), digest_code(__name__)
    running: deque[tuple[str, Library, list[Video], Batches]] = deque()
    reader, keys, fresh = Reader(params.encoder.int8, cache, executor), {}, 0

    def collect(leave: int) -> None:
        while running and (len(running) > leave or running[0][-1].done()):
            key, library, videos, batches = running.popleft()
            found, knowledge = batches.result()
            whole = tuple(finished(found[video.video_id], video, library, encoder, params.labels) for video in videos)
            cache.put({key: _VIDEOS.dump_json(whole), f"{key} knowledge": knowledge.to_bytes() if knowledge else b""})

    for library in progress([entry.library for entry in read_libraries()], "tasks"):
        rows = {row.video_id: row for row in retrieved.get(library.task, ()) if not row.dropped}
        if not (rows and library.steps):
            continue
        unseen = sorted(rows.keys() & held_out)
        keys[library.task] = key = digest(
            code,
            encoder.identity,
            params.encoder.int8,
            params.narration,
            params.labels,
            library,
            list(rows.values()),
            unseen,
        )
        if len(cache.get([key, f"{key} knowledge"])) < 2:
            videos = list(captions.load(rows))
            pinned = {video for video, row in rows.items() if row.found_by in VOUCHED_FOR}
            batches = Batches(embed_steps(library, encoder), params.narration, pinned, set(unseen))
            batches.start(videos, encoder, reader, executor)
            running.append((key, library, videos, batches))
            fresh += 1
            collect(_IN_FLIGHT)
    collect(0)
    log.info("Aligned %d of %d tasks anew, and embedded %d new texts", fresh, len(keys), encoder.embedded)
    return keys


def run(params: Params) -> None:
    retrieved, cache = by_task(read_table(layout.RETRIEVED, Retrieved)), Cache(layout.CACHE)
    with open_executor(params.cluster.scheduler) as executor:
        encoder = Encoder(params.encoder, cache, executor)
        keys = _align(params, retrieved, encoder, executor, cache)

    groundings = []
    with replacing(layout.NARRATED_GROUNDING) as folder:
        (folder / "knowledge").mkdir(parents=True)
        for task, rows in retrieved.items():
            aligned = {}
            if key := keys.get(task):
                stored = cache.get([key, f"{key} knowledge"])
                aligned = {video.video_id: video for video in _VIDEOS.validate_json(stored[key])}
                if knowledge := stored[f"{key} knowledge"]:
                    (folder / layout.knowledge_file(task).relative_to(layout.NARRATED_GROUNDING)).write_bytes(knowledge)
            for row in rows:
                unaligned = Grounding(task, row.video_id, (), dropped=row.dropped or "the task has no steps")
                groundings.append(replace(aligned.get(row.video_id, unaligned), title=row.title, source=row.source))
        write_json(folder / "encoder.json", {"model": params.encoder.model, "revision": encoder.revision})
        write_table(folder / "groundings.parquet", Grounding, groundings)
