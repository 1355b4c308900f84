"""The inbox is read apart from the sources, so that one new video does not mean reading gigabytes again."""

from pathlib import Path

from scriptgraph.inputs.captions import read_captions
from scriptgraph.inputs.files import Skipped
from scriptgraph.params import Params
from scriptgraph.progress import log
from scriptgraph.storage.cache import Cache
from scriptgraph.storage.disk import write_json
from scriptgraph.workspace import layout
from scriptgraph.workspace.captions import read_filed, write_videos
from scriptgraph.workspace.recordings import with_first_ids


def run(params: Params) -> None:
    skipped = Skipped()
    unreadable: list[str] = []
    videos = read_captions([layout.INBOX], skipped, unreadable, cache=Cache(layout.CACHE))
    count = write_videos(layout.ARRIVALS, with_first_ids(videos), ())
    recordings = {filed.media: Path(filed.media).stat().st_size for filed in read_filed(layout.ARRIVALS) if filed.media}
    report = {"videos": count, "unreadable": unreadable, "skipped": skipped.lines(), "bytes_to_transcribe": recordings}
    write_json(layout.INBOX_REPORT, {"format": 1, **report})
    log.info("%d videos in the inbox", count)
    skipped.report()
    for fault in unreadable:
        log.warning("Left in the inbox, unread: %s", fault)
