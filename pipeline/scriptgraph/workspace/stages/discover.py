from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from pydantic import TypeAdapter

from scriptgraph.compute import open_executor
from scriptgraph.files.cache import Cache
from scriptgraph.files.digests import digest, digest_code
from scriptgraph.files.disk import write_json, write_text
from scriptgraph.params import Params
from scriptgraph.progress import log, progress
from scriptgraph.records import MAX_STEPS, Library, Retrieved
from scriptgraph.report.review import review_findings
from scriptgraph.steps.discovery import NothingFound, find_steps, not_among
from scriptgraph.steps.findings import Findings, Found
from scriptgraph.text.vectors.encoder import Encoder
from scriptgraph.workspace import layout
from scriptgraph.workspace.captions import all_captions
from scriptgraph.workspace.grounded import read_findings
from scriptgraph.workspace.tables import TaskLibrary, by_task, read_table

_FINDINGS = TypeAdapter(Findings)
_MANY = 0.15  # of the videos name a step, for an article to lack it


def _weighed(library: Library, now: Findings, earlier: Findings | None, encoder: Encoder, params: Params) -> Findings:
    """Steps keep their names and ids until the videos have doubled, or the library or the settings change."""
    new: Sequence[Found] = now.steps
    if library.steps:
        common = [step for step in new if step.videos >= max(_MANY * now.videos, 3)]
        new = not_among(common, [f"{step.text} {step.detail}" for step in library.steps], library.task, encoder)
        if not params.discover.add_to_articles:
            return Findings(now.videos, lacking=tuple(new))
    basis = digest(library, params.discover, params.encoder)
    if earlier and earlier.steps and earlier.basis == basis and earlier.videos / 2 < now.videos < 2 * earlier.videos:
        new = (*earlier.steps, *not_among(new, [step.text for step in earlier.steps], library.task, encoder))
        now = replace(earlier, problem="")
    return replace(now, steps=tuple(new[: MAX_STEPS - len(library.steps)]), basis=basis)


def run(params: Params) -> None:
    retrieved = by_task(row for row in read_table(layout.RETRIEVED, Retrieved) if not row.dropped)
    captions, cache, earlier, findings = all_captions(), Cache(layout.CACHE), read_findings(), {}
    settings = digest(
        digest_code(__name__),
        params.encoder,
        params.discover,
        params.narration.window_words,
    )
    with open_executor(params.cluster.scheduler) as executor:
        encoder = Encoder(params.encoder, cache, executor)

        def listen(rows: list[Retrieved]) -> str:
            try:
                found = Findings(
                    len(rows),
                    tuple(find_steps(list(captions.load(row.video_id for row in rows)), rows[0].task, encoder, params)),
                )
            except NothingFound as error:
                found = Findings(len(rows), problem=str(error))
            return _FINDINGS.dump_json(found).decode()

        for entry in progress(list(read_table(layout.LIBRARIES, TaskLibrary)), "tasks"):
            if rows := retrieved.get(task := entry.library.task):
                now = _FINDINGS.validate_json(
                    cache.remember(digest(settings, encoder.identity, rows), partial(listen, rows))
                )
                findings[task] = _weighed(entry.library, now, earlier.get(task), encoder, params)
    write_json(layout.DISCOVERED, {"format": 1, "tasks": findings})
    write_text(
        layout.REVIEW / "discovered.txt",
        "".join(review_findings(*entry) for entry in findings.items()) or "Nothing was discovered.\n",
    )
    steps = sum(len(found.steps) for found in findings.values())
    log.info("%d steps discovered; review them in %s", steps, layout.REVIEW / "discovered.txt")
