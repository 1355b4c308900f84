from threading import Lock

from scriptgraph.compute import open_threads
from scriptgraph.corrections.overrides import read_overrides
from scriptgraph.params import Params
from scriptgraph.progress import log, progress
from scriptgraph.reader.trained import open_listener
from scriptgraph.records import Library, Retrieved
from scriptgraph.report.review_files import review_discovery
from scriptgraph.steps.discovery import find_steps
from scriptgraph.steps.findings import Discovery
from scriptgraph.storage.cache import Cache, digest
from scriptgraph.storage.disk import write_json, write_text
from scriptgraph.storage.versions import FORMATS, result_key
from scriptgraph.workspace import layout
from scriptgraph.workspace.captions import all_captions
from scriptgraph.workspace.tables import TaskLibrary, by_task, read_table


def run(params: Params) -> None:
    retrieved = by_task(row for row in read_table(layout.RETRIEVED, Retrieved) if not row.dropped)
    libraries = [
        entry.library for entry in read_table(layout.LIBRARIES, TaskLibrary) if entry.library.task in retrieved
    ]
    cache = Cache(layout.CACHE)
    overrides = read_overrides(layout.OVERRIDES)
    discoveries = {}
    captions = all_captions()
    loading = Lock()
    wording = params.llm.model_dump(include={"model", "temperature", "words"})
    settings = result_key("evidence"), params.encoder, params.discover, params.library, params.narration.window_words
    # The networks work on one task while Python parses another. A language model has its own limit on calls at once.
    with open_threads(1 if params.llm.model else 2) as tasks, open_listener(params, cache) as listener:

        def discover(rows: list[Retrieved], library: Library, may_add: bool) -> Discovery:
            with loading:
                videos = list(captions.load(row.video_id for row in rows))
            return find_steps(videos, library, listener, may_add)

        def remembered(library: Library) -> Discovery:
            # A correction is the user's last word, and a labelled video would seem to skip any step that is added.
            given = retrieved[library.task], library, not (overrides.of(library.task).steps or library.label_order)
            key = digest(settings, wording, listener.encoder.identity, given)
            return cache.remember(key, Discovery, discover, *given)

        for library, found in zip(progress(libraries, "tasks"), tasks.map(remembered, libraries)):
            discoveries[library.task] = found
            found.warn_if_cut(library.task)
    write_json(layout.DISCOVERED, {"format": FORMATS["list of discovered steps"], "tasks": discoveries})
    review = "".join(review_discovery(*entry) for entry in discoveries.items())
    write_text(layout.REVIEW / "discovered.txt", review or "Nothing was discovered.\n")
    steps = sum(len(found.steps) for found in discoveries.values())
    log.info("%d steps discovered; review them in %s", steps, layout.REVIEW / "discovered.txt")
