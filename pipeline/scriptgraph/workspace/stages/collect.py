"""What arrives over time: the inbox, and recordings. They are kept apart from the sources, which may be gigabytes."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from scriptgraph.compute import open_executor
from scriptgraph.inputs.captions import read_captions
from scriptgraph.inputs.files import Skipped
from scriptgraph.inputs.speech.transcription import transcribe
from scriptgraph.params import Params
from scriptgraph.progress import log
from scriptgraph.records import Video, by_video, is_a_file
from scriptgraph.storage.disk import write_json
from scriptgraph.text.titles import task_key
from scriptgraph.workspace import layout
from scriptgraph.workspace.caption_store import CaptionStore, write_videos
from scriptgraph.workspace.recordings import first_ids, with_first_ids
from scriptgraph.workspace.task_names import folder_task, name_tasks


def run(params: Params) -> None:
    sources = CaptionStore([layout.VIDEOS])
    once_recorded = first_ids()
    recorded = (video for video, entry in sources.entries.items() if is_a_file(entry.source) or video in once_recorded)
    videos = by_video(sources.stream(recorded))
    videos |= by_video(_apart_from(sources, _read_inbox()))
    write_videos(layout.ARRIVALS, _transcribed(with_first_ids(videos.values()), params), ())
    name_tasks(params)


def _read_inbox() -> list[Video]:
    """A file that cannot be read stops nothing, since it may be half written."""
    skipped = Skipped()
    unreadable: list[str] = []
    videos = list(read_captions([layout.INBOX], skipped, unreadable))
    report = {"format": 1, "videos": len(videos), "unreadable": unreadable, "skipped": skipped.lines()}
    write_json(layout.INBOX_REPORT, report)
    log.info("%d videos in the inbox", len(videos))
    skipped.report()
    for fault in unreadable:
        log.warning("Left in the inbox, unread: %s", fault)
    return [replace(video, folder=Path(layout.INBOX.name, video.folder).as_posix()) for video in videos]


def _apart_from(sources: CaptionStore, inbox: Iterable[Video]) -> Iterator[Video]:
    """A video replaces the source with its id only if it is that video: by an id of its own, or by its folder."""
    for video in inbox:
        source = sources.entries.get(video.video_id)
        task = folder_task(video.folder)
        if not source:
            yield video
        elif video.has_own_id or task_key(task) == task_key(folder_task(source.folder)):
            yield video if task else replace(video, folder=source.folder)
        else:
            yield replace(video, video_id=f"{video.folder}/{video.video_id}")


def _transcribed(videos: list[Video], params: Params) -> list[Video]:
    recordings = [video.media for video in videos if video.media]
    heard = {}
    if recordings:
        with open_executor(params.cluster.scheduler) as executor:
            transcripts = transcribe(list(map(Path, recordings)), params.speech, layout.cache, executor)
            heard = dict(zip(recordings, transcripts))
    faults = {file: transcript.fault for file, transcript in heard.items() if transcript.fault}
    notes = {file: transcript.note for file, transcript in heard.items() if transcript.note}
    write_json(layout.SPEECH_REPORT, {"format": 1, "recordings": len(recordings), "faults": faults, "notes": notes})
    return [heard[video.media].of(video) if video.media else video for video in videos]
