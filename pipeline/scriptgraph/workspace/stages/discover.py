from scriptgraph.files.cache import Cache, digest, digest_code
from scriptgraph.files.disk import VERSIONS, write_json, write_text
from scriptgraph.params import Params
from scriptgraph.progress import log, progress
from scriptgraph.reader.reading import open_listener
from scriptgraph.records import Library, Retrieved
from scriptgraph.report.review import review_discovery
from scriptgraph.sources.overrides import read_overrides
from scriptgraph.steps.discovery import find_steps
from scriptgraph.steps.findings import Discovery
from scriptgraph.workspace import layout
from scriptgraph.workspace.captions import all_captions
from scriptgraph.workspace.tables import TaskLibrary, by_task, read_table


def run(params: Params) -> None:
    retrieved = by_task(row for row in read_table(layout.RETRIEVED, Retrieved) if not row.dropped)
    captions, cache, overrides, discoveries = all_captions(), Cache(layout.CACHE), read_overrides(layout.OVERRIDES), {}
    wording = params.llm.model_dump(include={"model", "temperature", "words"})
    settings = digest_code(__name__), params.encoder, params.discover, params.library, params.narration.window_words
    with open_listener(params, cache) as listener:

        def discover(rows: list[Retrieved], library: Library, may_add: bool) -> Discovery:
            return find_steps(list(captions.load(row.video_id for row in rows)), library, listener, may_add)

        for library in progress([entry.library for entry in read_table(layout.LIBRARIES, TaskLibrary)], "tasks"):
            if rows := retrieved.get(task := library.task):
                # A correction is the user's last word, and a labelled video would seem to skip any step that is added.
                given = rows, library, not (overrides.of(task).steps or library.label_order)
                key = digest(settings, wording, listener.encoder.identity, given)
                discoveries[task] = cache.remember(key, Discovery, discover, *given)
                discoveries[task].warn_if_cut(task)
    write_json(layout.DISCOVERED, {"format": VERSIONS["list of discovered steps"], "tasks": discoveries})
    review = "".join(review_discovery(*entry) for entry in discoveries.items())
    write_text(layout.REVIEW / "discovered.txt", review or "Nothing was discovered.\n")
    steps = sum(len(found.steps) for found in discoveries.values())
    log.info("%d steps discovered; review them in %s", steps, layout.REVIEW / "discovered.txt")
