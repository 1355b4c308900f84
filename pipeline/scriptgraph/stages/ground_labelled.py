from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from scriptgraph.core.config import Params
from scriptgraph.core.errors import ScriptgraphError
from scriptgraph.core.files import replacing, write_text
from scriptgraph.core.progress import log, progress
from scriptgraph.core.records import MAX_STEPS, Grounding, Library, Segment, Task
from scriptgraph.core.wording import task_key, words
from scriptgraph.embedding.cache import Cache
from scriptgraph.embedding.encoder import Encoder
from scriptgraph.grounding.labels import Match, ground_labelled, keep_apart, match_labels
from scriptgraph.library.building import with_hazards
from scriptgraph.report.review import review_labels
from scriptgraph.sources.labelled import label_key
from scriptgraph.sources.overrides import read_overrides
from scriptgraph.workspace import layout
from scriptgraph.workspace.tables import TaskLibrary, read_table, write_table


def _remapped(task: Task, library: Library, matches: list[Match], remaps: Mapping[str, str]) -> list[Match]:
    if unknown := remaps.keys() - set(map(label_key, task.labels)):
        raise ScriptgraphError(
            f"overrides.yaml, {task.name}: there is no label {min(unknown)!r}. There are: {', '.join(task.labels)}."
        )
    steps = {tuple(words(text)): step for step, text in enumerate(library.texts)}
    return [
        replace(match, step=steps.get(tuple(words(remaps[key]))), score=1.0)
        if (key := label_key(match.label)) in remaps
        else match
        for match in matches
    ]


def run(params: Params) -> None:
    overrides, embed = read_overrides(layout.OVERRIDES), Encoder(params.encoder, Cache(layout.CACHE))
    tasks = {task_key(task.name): task for task in read_table(layout.LABELLED / "tasks.parquet", Task)}
    segments = defaultdict(list)
    for segment in read_table(layout.LABELLED / "segments.parquet", Segment):
        segments[task_key(segment.task)].append(segment)

    libraries, groundings, reviews = [], [], []
    for entry in progress(list(read_table(layout.LIBRARIES, TaskLibrary)), "labels"):
        library, key = entry.library, task_key(entry.library.task)
        if key in segments:
            task, override = replace(tasks[key], name=library.task), overrides.of(library.task)
            if len(task.labels) > MAX_STEPS:
                raise ScriptgraphError(
                    f"{task.name}: {len(task.labels)} different labels, over the limit of {MAX_STEPS}. Use fewer."
                )
            used = [segment for segment in segments[key] if segment.video_id not in override.videos.exclude]
            remaps = {label_key(label): text or label for label, text in override.labels.items()}
            matches = keep_apart(match_labels(task.name, task.labels, library, embed, params.labels), used)
            matches = _remapped(task, library, matches, remaps)
            own_words = {label_key(label): label for label in task.labels if params.labels.method != "paper"} | remaps
            reviews.append(review_labels(library, matches, own_words))
            library, videos = ground_labelled(task, library, matches, used, own_words)
            library = with_hazards(library, params.library)
            excluded = sorted({segment.video_id for segment in segments[key]} & set(override.videos.exclude))
            groundings += videos + [
                Grounding(task.name, video, (), True, dropped="excluded in overrides.yaml") for video in excluded
            ]
        libraries.append(library)
    with replacing(layout.LABELLED_GROUNDING) as folder:
        write_table(folder / "libraries.parquet", Library, libraries)
        write_table(folder / "groundings.parquet", Grounding, groundings)
    write_text(layout.REVIEW / "labels.txt", "\n".join(reviews) or "No task has labelled videos.\n")
    log.info("%d labelled videos grounded", sum(bool(video.mentions) for video in groundings))
