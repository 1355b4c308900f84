from pathlib import Path

from scriptgraph.compute import open_executor
from scriptgraph.inputs.speech.transcription import transcribe
from scriptgraph.params import Params
from scriptgraph.storage.cache import Cache
from scriptgraph.storage.disk import write_json
from scriptgraph.workspace import layout
from scriptgraph.workspace.captions import CaptionStore, read_filed, write_videos


def run(params: Params) -> None:
    # A video in the inbox replaces one with its id in the sources.
    latest = {one.video_id: one.media for one in read_filed(layout.VIDEOS) + read_filed(layout.ARRIVALS)}
    recordings = {video: media for video, media in latest.items() if media}
    videos = []
    faults = {}
    notes = {}
    if recordings:
        with open_executor(params.cluster.scheduler) as executor:
            heard = list(transcribe(list(map(Path, recordings.values())), params.speech, Cache(layout.CACHE), executor))
        transcripts = dict(zip(recordings, heard))
        silent = CaptionStore([layout.VIDEOS, layout.ARRIVALS]).load(recordings)
        videos = [transcripts[video.video_id].of(video) for video in silent]
        faults = {recordings[video]: transcript.fault for video, transcript in transcripts.items() if transcript.fault}
        notes = {recordings[video]: transcript.note for video, transcript in transcripts.items() if transcript.note}
    write_videos(layout.TRANSCRIPTS, videos, ())
    write_json(layout.SPEECH_REPORT, {"format": 1, "recordings": len(recordings), "faults": faults, "notes": notes})
