"""`scriptgraph read` and `transcribe`: what files become."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple
from pathlib import Path

from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs.articles import read_articles
from scriptgraph.inputs.captions import is_about_videos, read_captions
from scriptgraph.inputs.documents import DOCUMENTS
from scriptgraph.inputs.files import Skipped, as_text, files_in, opened, read_text, suffix_of
from scriptgraph.inputs.media import is_recording
from scriptgraph.inputs.segments import read_labelled
from scriptgraph.inputs.subtitles import has_times, to_vtt
from scriptgraph.inputs.tables import SUFFIXES, find_header
from scriptgraph.inputs.tracks import fullest, parse_name, with_its_other_parts
from scriptgraph.inputs.video_titles import read_titles
from scriptgraph.params import Params
from scriptgraph.progress import log
from scriptgraph.storage.cache import Cache
from scriptgraph.storage.disk import write_text

# The columns that show a table's kind. One that lacks others is then told which.
_TABLES = {
    "headline title": "articles",
    "video label": "labels",
    "video start": "labels",
    "start label": "labels",
    "start task": "labels",
    "start file": "labels",  # ELAN's
    "video title": "titles",
    "video taskid": "titles",
}


def _kind(file: Path) -> str:
    suffix = suffix_of(file)
    if suffix in DOCUMENTS:
        return "videos" if has_times(file) else "articles"
    if suffix == ".json":
        with opened(file) as text:
            return "labels" if re.search(r'"database"\s*:\s*\{', text.read(4096)) else "videos"
    if suffix not in SUFFIXES or (find_header(file, ("start", "end", "text")) and not is_about_videos(file)):
        return "videos"
    return next((kind for columns, kind in _TABLES.items() if find_header(file, columns.split())), "videos")


def _records(paths: Sequence[Path], skipped: Skipped) -> Iterator[Mapping[str, object]]:
    others = {file: kind for path in paths for file in files_in(path) if (kind := _kind(file)) != "videos"}
    for file, kind in others.items():
        if kind == "articles":
            for part in read_articles(file, skipped):
                lists = {name: items for name in ("warnings", "needs") if (items := getattr(part, name))}
                yield {"title": part.title, "part": part.part, "steps": part.steps, **lists}
        elif kind == "labels":
            for one in read_labelled(file, skipped, as_text(file.stem))[1]:
                yield {"task": one.task, "video": one.video_id, "start": one.start, "end": one.end, "label": one.label}
        else:
            yield from ({"video": title.video_id, "video_title": title.text} for title in read_titles(file, skipped))
    recordings = []
    for video in read_captions(paths, skipped, leave=others):
        if video.cues or video.chapters:
            cues = [astuple(cue) if video.timed else (None, None, cue.text) for cue in video.cues]
            chapters = {"chapters": list(map(astuple, video.chapters))} if video.chapters else {}
            yield {"video_id": video.video_id, "title": video.title, "cues": cues, **chapters}
        elif video.media:
            recordings.append(video.media)
    if recordings:
        raise ScriptgraphError(
            f"{len(recordings)} recordings have no captions (first {recordings[0]}). Run `scriptgraph transcribe`."
        )


def read(paths: Sequence[Path]) -> Iterator[Mapping[str, object]]:
    """What the readers make of these files and folders. It is an error if they make nothing of them."""
    skipped = Skipped()
    record = None
    for record in _records(paths, skipped):
        yield record
    skipped.report()
    if not record:
        raise ScriptgraphError(f"{paths[0]}: no speech, steps, labels or titles in it. Check the path and the format.")


def transcribe(paths: Sequence[Path], out: Path, params: Params) -> None:
    """A folder's subfolders are kept. Each file is written as soon as it is whole."""
    from scriptgraph.compute import open_executor
    from scriptgraph.inputs.speech.transcription import transcribe as transcribe_files

    targets: dict[Path, Path] = {}
    skipped = Skipped()
    for path in paths:
        files = []
        for file in files_in(path, skipped):
            if is_recording(file):
                files.append(file)
            else:
                skipped.add("not a recording", file)
        if not files:
            raise ScriptgraphError(f"{path}: no recording here. Give audio or video files, or a folder of them.")
        for file in dict.fromkeys(fullest(with_its_other_parts(file)) for file in files):
            target = out / (file.parent.relative_to(path) if path.is_dir() else "") / f"{parse_name(file).stem}.vtt"
            if targets.setdefault(target, file) != file:
                raise ScriptgraphError(f"{file} and {targets[target]} would both become {target}. Rename one.")
    skipped.refuse_broken_links()
    skipped.report()
    if kept := [target for target in targets if target.exists()]:
        told = "%d caption files exist already and stay as they are (first %s). Delete one to redo it."
        log.warning(told, len(kept), kept[0])
    wanted = {target: file for target, file in targets.items() if target not in kept}
    failed = []
    with open_executor(params.cluster.scheduler) as executor:
        for heard, target in zip(transcribe_files(list(wanted.values()), params.speech, Cache(), executor), wanted):
            if heard.damaged:
                failed.append(wanted[target])
            if heard.cues or not heard.damaged:
                write_text(target, to_vtt(heard.cues, heard.on_screen))
    if failed:
        raise ScriptgraphError(
            f"{len(failed)} recordings could not be read to their end (first {failed[0]}). Copy them again."
        )
    if not any("-->" in read_text(target) for target in targets):
        raise ScriptgraphError(f"{paths[0]}: no speech in any of the recordings, so their captions are empty.")
