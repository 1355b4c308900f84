"""The sources become tables. They may be gigabytes, so only the kinds that have changed are read again."""

from collections.abc import Callable, Sequence
from pathlib import Path

from scriptgraph.inputs.articles import read_articles
from scriptgraph.inputs.captions import read_captions
from scriptgraph.inputs.files import Skipped, files_in
from scriptgraph.inputs.segments import read_labelled
from scriptgraph.inputs.video_titles import read_titles
from scriptgraph.params import Params
from scriptgraph.progress import log, progress
from scriptgraph.records import Article, Segment, Task
from scriptgraph.storage.versions import result_key
from scriptgraph.workspace import layout
from scriptgraph.workspace.caption_store import write_videos
from scriptgraph.workspace.stages.common import unless_current
from scriptgraph.workspace.tables import write_table


def run(params: Params) -> None:
    sources = Path(params.sources)
    video_folders = layout.video_folders(params.sources)
    skipped = Skipped()

    def articles() -> None:
        found = progress(read_articles(sources / "articles", skipped), "articles")
        log.info("%d article lists", write_table(layout.ARTICLES, Article, found))

    def labels() -> None:
        tasks, segments = read_labelled(sources / "labelled", skipped)
        write_table(layout.LABELLED / "tasks.parquet", Task, tasks)
        write_table(layout.LABELLED / "segments.parquet", Segment, segments)
        log.info("%d labelled segments of %d tasks", len(segments), len(tasks))

    def videos() -> None:
        found = progress(read_captions(video_folders, skipped, side_by_side=True), "videos")
        log.info("%d narrated videos", write_videos(layout.VIDEOS, found, read_titles(sources / "titles", skipped)))

    _ingest([sources / "articles"], layout.ARTICLES, articles)
    _ingest([sources / "labelled"], layout.LABELLED, labels)
    _ingest([*video_folders, sources / "titles"], layout.VIDEOS, videos)
    skipped.report()


def _ingest(folders: Sequence[Path], out: Path, read: Callable[[], None]) -> None:
    content = layout.cache.digest_content([file for folder in folders for file in files_in(folder)])
    unless_current(out, result_key("captions", content), read)
