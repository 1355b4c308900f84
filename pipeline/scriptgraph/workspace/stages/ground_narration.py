"""A task is aligned again only when its steps, its videos or the settings have changed."""

from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import replace

from pydantic import TypeAdapter

from scriptgraph.compute import ahead
from scriptgraph.grounding.narration import Alignment, finish_grounding, start_grounding
from scriptgraph.grounding.retrieval import VOUCHED_FOR
from scriptgraph.params import Params
from scriptgraph.progress import log, progress
from scriptgraph.reader.shortlist import embed_steps
from scriptgraph.reader.trained import Listener, open_listener
from scriptgraph.records import Grounding, Library, Retrieved, Video
from scriptgraph.storage.cache import Cache, digest
from scriptgraph.storage.disk import replacing, write_json
from scriptgraph.storage.versions import result_key
from scriptgraph.workspace import layout
from scriptgraph.workspace.captions import all_captions
from scriptgraph.workspace.grounded import held_out_videos, read_libraries
from scriptgraph.workspace.tables import by_task, read_table, write_table

_IN_FLIGHT = 8  # tasks that wait for the executor at once
_VIDEOS = TypeAdapter(tuple[Grounding, ...])


def _align(retrieved: dict[str, list[Retrieved]], listener: Listener, cache: Cache) -> dict[str, str]:
    """Bring each task's alignment into the cache, and give its key there."""
    captions = all_captions()
    held_out = held_out_videos()
    params = listener.params
    keys = {}
    new = 0
    readers = params.encoder.int8, params.llm.model_dump(include={"model", "temperature", "reads", "window_words"})
    settings = result_key("evidence"), listener.encoder.identity, readers, params.narration, params.labels

    def started() -> Iterator[tuple[list[Video], Library, list[Future[Alignment]]]]:
        for library in progress([entry.library for entry in read_libraries()], "tasks"):
            rows = {row.video_id: row for row in retrieved.get(library.task, ()) if not row.dropped}
            if rows and library.steps:
                keys[library.task] = key = digest(settings, library, rows, sorted(rows.keys() & held_out))
                if len(cache.get([key, f"{key} knowledge"])) < 2:
                    videos = list(captions.load(rows))
                    steps = embed_steps(library, listener.encoder)
                    pinned = {video for video, row in rows.items() if row.found_by in VOUCHED_FOR}
                    yield videos, library, start_grounding(videos, steps, listener, pinned)

    for videos, library, running in ahead(started(), _IN_FLIGHT):
        found = finish_grounding(videos, library, running, listener)
        key = keys[library.task]
        new = new + 1
        model = found.model.to_bytes() if found.model else b""
        cache.put({key: _VIDEOS.dump_json(found.videos), f"{key} knowledge": model})
    log.info("Aligned %d of %d tasks anew, and embedded %d new texts", new, len(keys), listener.encoder.embedded)
    return keys


def run(params: Params) -> None:
    retrieved = by_task(read_table(layout.RETRIEVED, Retrieved))
    cache = Cache(layout.CACHE)
    with open_listener(params, cache) as listener:
        keys = _align(retrieved, listener, cache)

    groundings = []
    with replacing(layout.NARRATED_GROUNDING) as folder:
        (folder / "knowledge").mkdir(parents=True)
        for task, rows in retrieved.items():
            aligned = {}
            if key := keys.get(task):
                stored = cache.get([key, f"{key} knowledge"])
                aligned = {video.video_id: video for video in _VIDEOS.validate_json(stored[key])}
                if model := stored[f"{key} knowledge"]:
                    (folder / layout.task_model_file(task).relative_to(layout.NARRATED_GROUNDING)).write_bytes(model)
            for row in rows:
                unaligned = Grounding(task, row.video_id, (), dropped=row.dropped or "the task has no steps")
                groundings.append(replace(aligned.get(row.video_id, unaligned), title=row.title, source=row.source))
        write_json(folder / "encoder.json", {"model": params.encoder.model, "revision": listener.encoder.revision})
        write_table(folder / "groundings.parquet", Grounding, groundings)
