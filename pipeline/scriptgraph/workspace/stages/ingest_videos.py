from pathlib import Path

from scriptgraph.inputs.captions import read_captions
from scriptgraph.inputs.files import Skipped
from scriptgraph.inputs.video_titles import read_titles
from scriptgraph.params import Params
from scriptgraph.progress import log, progress
from scriptgraph.workspace import layout
from scriptgraph.workspace.captions import write_videos
from scriptgraph.workspace.recordings import with_first_ids


def run(params: Params) -> None:
    skipped = Skipped()
    titles = Path(params.sources, "titles")
    videos = progress(read_captions(layout.video_folders(params.sources), skipped, side_by_side=True), "videos")
    log.info("%d narrated videos", write_videos(layout.VIDEOS, with_first_ids(videos), read_titles(titles, skipped)))
    skipped.report()
