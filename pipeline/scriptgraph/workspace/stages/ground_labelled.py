from scriptgraph.corrections.overrides import EXCLUDED, read_overrides
from scriptgraph.grounding.labelled_videos import ground_labelled
from scriptgraph.params import Params
from scriptgraph.progress import log
from scriptgraph.records import Grounding
from scriptgraph.report.review_files import review_labels
from scriptgraph.storage.disk import replacing, write_text
from scriptgraph.text.titles import task_key
from scriptgraph.workspace import layout
from scriptgraph.workspace.grounded import read_segments
from scriptgraph.workspace.tables import TaskLibrary, read_table, write_table


def run(params: Params) -> None:
    overrides = read_overrides(layout.OVERRIDES)
    segments = read_segments()
    entries = [entry for entry in read_table(layout.LIBRARIES, TaskLibrary) if entry.labels]
    groundings = []
    for entry in entries:
        task = entry.library.task
        for video in ground_labelled(task, entry.labels, segments.get(task_key(task), ())):
            excluded = video.video_id in overrides.of(task).videos.exclude
            groundings.append(Grounding(task, video.video_id, (), True, dropped=EXCLUDED) if excluded else video)
    with replacing(layout.LABELLED_GROUNDING) as folder:
        write_table(folder / "groundings.parquet", Grounding, groundings)
    reviews = "\n".join(review_labels(entry.library, entry.labels) for entry in entries)
    write_text(layout.REVIEW / "labels.txt", reviews or "No task has labelled videos.\n")
    log.info("%d labelled videos grounded", sum(bool(video.path) for video in groundings))
