from pathlib import Path

from scriptgraph.inputs.files import Skipped
from scriptgraph.inputs.segments import read_labelled
from scriptgraph.params import Params
from scriptgraph.progress import log
from scriptgraph.records import Segment, Task
from scriptgraph.storage.disk import replacing
from scriptgraph.workspace import layout
from scriptgraph.workspace.tables import write_table


def run(params: Params) -> None:
    skipped = Skipped()
    tasks, segments = read_labelled(Path(params.sources, "labelled"), skipped)
    with replacing(layout.LABELLED) as folder:
        write_table(folder / "tasks.parquet", Task, tasks)
        write_table(folder / "segments.parquet", Segment, segments)
    log.info("%d labelled segments of %d tasks", len(segments), len(tasks))
    skipped.report()
