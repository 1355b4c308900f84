from scriptgraph.files.cache import Cache, digest, digest_code
from scriptgraph.files.disk import write_json, write_text
from scriptgraph.params import Params
from scriptgraph.progress import log, progress
from scriptgraph.reader.reading import open_listener
from scriptgraph.records import Retrieved
from scriptgraph.report.review import review_discovery
from scriptgraph.steps.discovery import find_steps, reconciled
from scriptgraph.steps.findings import Discovery
from scriptgraph.workspace import layout
from scriptgraph.workspace.captions import all_captions
from scriptgraph.workspace.grounded import read_discoveries
from scriptgraph.workspace.tables import TaskLibrary, by_task, read_table


def run(params: Params) -> None:
    retrieved = by_task(row for row in read_table(layout.RETRIEVED, Retrieved) if not row.dropped)
    captions, cache, earlier, discoveries = all_captions(), Cache(layout.CACHE), read_discoveries(), {}
    settings = digest_code(__name__), params.encoder, params.discover, params.library, params.narration.window_words
    with open_listener(params, cache) as listener:

        def discover(rows: list[Retrieved]) -> Discovery:
            return find_steps(list(captions.load(row.video_id for row in rows)), rows[0].task, listener)

        for entry in progress(list(read_table(layout.LIBRARIES, TaskLibrary)), "tasks"):
            if rows := retrieved.get(task := entry.library.task):
                now = cache.remember(digest(settings, listener.encoder.identity, rows), Discovery, discover, rows)
                discoveries[task] = reconciled(entry.library, now, earlier.get(task), listener.encoder, params)
                discoveries[task].warn_if_cut(task)
    write_json(layout.DISCOVERED, {"format": 1, "tasks": discoveries})
    review = "".join(review_discovery(*entry) for entry in discoveries.items())
    write_text(layout.REVIEW / "discovered.txt", review or "Nothing was discovered.\n")
    steps = sum(len(found.steps) for found in discoveries.values())
    log.info("%d steps discovered; review them in %s", steps, layout.REVIEW / "discovered.txt")
