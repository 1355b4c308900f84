from pathlib import Path

from scriptgraph.core.config import Params
from scriptgraph.core.progress import log
from scriptgraph.core.records import Task
from scriptgraph.sources.overrides import read_overrides
from scriptgraph.workspace import layout
from scriptgraph.workspace.tables import open_table, read_table, write_table
from scriptgraph.workspace.tasks import gather_tasks


def run(params: Params) -> None:
    titles = set(open_table(layout.ARTICLES).read(["title"])["title"].to_pylist())
    labelled = read_table(layout.LABELLED / "tasks.parquet", Task)
    tasks = gather_tasks(layout.Sources(Path(params.sources)).tasks, labelled, read_overrides(layout.OVERRIDES), titles)
    log.info("%d tasks", write_table(layout.TASKS, Task, tasks))
