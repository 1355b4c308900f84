"""From one task's videos to its graph. `induce`, the `ground` stage and `review` all call `induce_task`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter

from scriptgraph.corrections.corrector import Corrected, Corrector
from scriptgraph.corrections.override_ids import Meanings
from scriptgraph.corrections.overrides import Override
from scriptgraph.graph.assembly import build_graph
from scriptgraph.graph.induced import Induction
from scriptgraph.graph.schema import GraphFile
from scriptgraph.grounding.task_videos import Hearing, TaskVideos
from scriptgraph.paths import move_shares, path_set
from scriptgraph.procedure.support import dropped_steps, without_dropped
from scriptgraph.records import (
    DROPPED,
    EXCLUDED,
    MERGED,
    NO_STEPS,
    VOUCHED_FOR,
    Grounding,
    Library,
    Retrieved,
    by_video,
    is_a_file,
)
from scriptgraph.steps.findings import Discovery, with_discovered, with_drafted_moments, without_offers


@dataclass(frozen=True, slots=True)
class Material:
    """All that a task's graph is made from, but for the captions themselves and the parameters."""

    library: Library  # from articles, a list or labels; it may have no steps
    narrated: Sequence[Retrieved] = ()
    labelled: Sequence[Grounding] = ()
    problem: str = ""  # why the library has no steps
    override: Override = field(default_factory=Override)
    meanings: Meanings = field(default_factory=dict)
    needs_videos: bool = True  # if not, its list alone makes a graph


def induce_task(material: Material, videos: TaskVideos) -> Induction:
    """Find the task's steps, ground its videos, apply the user's corrections, and fit the procedure and its graph."""
    params = videos.listener.params
    discovery = _discover(material, videos)
    material = replace(material, library=with_discovered(material.library, discovery))
    corrected, hearing = gather_evidence(material, videos, discovery)
    library = corrected.library
    edits = corrected.edits

    dropped = list(dropped_steps(library, corrected.videos, params.narration, edits.wanted))
    for step in edits.dropped:
        dropped[step] = DROPPED
    for step, into in edits.merged.items():
        dropped[step] = f"{MERGED} “{library.texts[into]}”"

    def graph_of(evidence: list[Grounding]) -> GraphFile | None:
        task = path_set(library, without_dropped(evidence, dropped))
        if not (task.paths or (library.steps and not material.needs_videos)):
            return None
        no_moves = move_shares((), len(library.steps))  # those come from a path model
        return build_graph(task, no_moves, params, library, evidence, dropped, edits.corrections, discovery.advice)

    evidence = corrected.videos
    graph = graph_of(evidence)
    if graph and (filmed := [row.video_id for row in material.narrated if row.pictures_digest]):
        from scriptgraph.pictures.teaching import learn_and_look  # captions alone need none of it

        pictures, evidence = learn_and_look(graph, evidence, videos.load(filmed), edits.answers, params.pictures)
        if evidence != corrected.videos:
            graph = graph_of(evidence) or graph
        graph = graph.model_copy(update={"pictures": pictures})

    recorded = [row for row in material.narrated if is_a_file(row.source)]
    if graph and recorded:
        from scriptgraph.graph.stills import with_stills

        graph = with_stills(graph, evidence, recorded, edits.pictures, videos.cache)

    labelled = {video.video_id: video for video in material.labelled if video.path}
    heard_too = (video for video in hearing.videos if video.video_id in labelled and video.timed and not video.labelled)
    return Induction(
        library=library,
        videos=evidence,
        dropped=tuple(dropped),
        graph=graph,
        discovery=discovery,
        problem="" if library.steps else discovery.problem or material.problem,
        remarks=corrected.remarks,
        meanings=corrected.meanings,
        heard_and_labelled=tuple((video, labelled[video.video_id]) for video in heard_too),
        knowledge=hearing.knowledge,
    )


def _screened(material: Material) -> list[Retrieved]:
    """The narrated videos, with the excluded ones and the copies of another marked as dropped."""
    originals: dict[str, str] = {}
    rows = []
    for row in sorted(material.narrated, key=lambda row: (len(row.video_id), row.video_id)):
        dropped = EXCLUDED if row.video_id in material.override.videos.exclude else row.dropped
        content = row.digest or row.pictures_digest
        if content and not dropped and originals.setdefault(content, row.video_id) != row.video_id:
            dropped = f"a copy of {originals[content]}"
        rows.append(replace(row, dropped=dropped))
    return sorted(rows, key=attrgetter("video_id"))


def _discover(material: Material, videos: TaskVideos) -> Discovery:
    rows = [row for row in _screened(material) if not row.dropped]
    # A correction is the user's last word, and a labelled video would seem to skip any step that is added.
    may_add = not (material.override.steps or material.library.label_order)
    return videos.discover(rows, material.library, may_add) if rows else Discovery()


def gather_evidence(
    material: Material, videos: TaskVideos, discovery: Discovery | None = None
) -> tuple[Corrected, Hearing]:
    """What each video shows of the library's steps, as the user has corrected it; and as it was first heard."""
    library = material.library
    rows = _screened(material)
    used = [row for row in rows if not row.dropped]
    # Offered steps would take quotes from the list's, so they are heard afterwards. But a language model is paid for
    # each reading, and gets them all at once.
    heard_for = library if videos.listener.chat_reads else without_offers(library)
    hearing = videos.hear(used, heard_for, pinned=[row.video_id for row in used if row.found_by in VOUCHED_FOR])

    drafted = with_drafted_moments(hearing.videos, library, discovery or Discovery())
    heard = by_video(drafted)
    found = by_video(material.labelled)
    for excluded in found.keys() & material.override.videos.exclude:
        found[excluded] = replace(found[excluded], mentions=(), dropped=EXCLUDED)
    for row in rows:
        unused = Grounding(library.task, row.video_id, title=row.title, dropped=row.dropped or NO_STEPS)
        video = heard.get(row.video_id, unused)
        labels = found.get(row.video_id)
        if labels:  # a video that has labels goes by them
            video = replace(labels, title=row.title, denials=video.denials)
        found[row.video_id] = replace(video, source=row.source or video.source)

    correct = Corrector(by_video(rows), videos)
    return correct(library, heard_for, list(found.values()), material.override, material.meanings), hearing
