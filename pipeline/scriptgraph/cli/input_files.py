"""`scriptgraph read` and `transcribe`: what files become."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple
from pathlib import Path

from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs.articles import read_articles
from scriptgraph.inputs.captions import read_captions
from scriptgraph.inputs.files import Skipped, files_in
from scriptgraph.inputs.media import is_recording
from scriptgraph.inputs.segments import read_labelled
from scriptgraph.inputs.subtitles import to_vtt
from scriptgraph.inputs.tables import SUFFIXES, find_header
from scriptgraph.inputs.tracks import fullest, parse_name, with_its_other_parts
from scriptgraph.inputs.video_titles import read_titles
from scriptgraph.params import Params
from scriptgraph.progress import log
from scriptgraph.storage.cache import Cache
from scriptgraph.storage.disk import write_text

_TABLES = {
    "articles": ("headline", "title"),
    "labels": ("task", "video", "start", "end", "label"),
    "titles": ("video", "title"),
}


def _kind(file: Path) -> str:
    if file.suffix.lower() in (".md", ".markdown"):
        return "articles"
    is_a_table = file.suffix.lower() in SUFFIXES
    tables = (kind for kind, columns in _TABLES.items() if is_a_table and find_header(file, columns))
    return next(tables, "videos")


def read(paths: Sequence[Path]) -> Iterator[Mapping[str, object]]:
    skipped = Skipped()
    others = set()
    for file in (file for path in paths for file in files_in(path)):
        if (kind := _kind(file)) == "articles":
            for part in read_articles(file, skipped):
                yield {"title": part.title, "part": part.part, "steps": part.steps}
        elif kind == "labels":
            for one in read_labelled(file, skipped)[1]:
                yield {"task": one.task, "video": one.video_id, "start": one.start, "end": one.end, "label": one.label}
        elif kind == "titles":
            yield from ({"video": title.video_id, "video_title": title.text} for title in read_titles(file, skipped))
        others |= {file} if kind != "videos" else set()
    for video in read_captions(paths, skipped, leave=others):
        if video.media:
            skipped.add("recording without captions; `scriptgraph transcribe` writes some", video.media)
        if video.cues or video.chapters:
            cues = [astuple(cue) if video.timed else (None, None, cue.text) for cue in video.cues]
            chapters = {"chapters": list(map(astuple, video.chapters))} if video.chapters else {}
            yield {"video_id": video.video_id, "title": video.title, "cues": cues, **chapters}
    skipped.report()


def transcribe(paths: Sequence[Path], out: Path, params: Params) -> None:
    """A folder's subfolders are kept. Each file is written as soon as it is whole."""
    from scriptgraph.compute import open_executor
    from scriptgraph.inputs.speech.transcription import transcribe as transcribe_files

    targets: dict[Path, Path] = {}
    for path in paths:
        if not (files := list(filter(is_recording, files_in(path)))):
            raise ScriptgraphError(f"{path}: no recording here. Give audio or video files, or a folder of them.")
        for file in dict.fromkeys(fullest(with_its_other_parts(file)) for file in files):
            target = out / (file.parent.relative_to(path) if path.is_dir() else "") / f"{parse_name(file).stem}.vtt"
            if targets.setdefault(target, file) != file:
                raise ScriptgraphError(f"{file} and {targets[target]} would both become {target}. Rename one.")
    if kept := [target for target in targets if target.exists()]:
        told = "%d caption files exist already and stay as they are (first %s). Delete one to redo it."
        log.warning(told, len(kept), kept[0])
    wanted = {target: file for target, file in targets.items() if target not in kept}
    failed = []
    with open_executor(params.cluster.scheduler) as executor:
        for heard, target in zip(transcribe_files(list(wanted.values()), params.speech, Cache(), executor), wanted):
            failed += [wanted[target]] if heard.damaged else []
            if heard.cues or not heard.damaged:
                write_text(target, to_vtt(heard.cues, heard.on_screen))
    if failed:
        raise ScriptgraphError(
            f"{len(failed)} recordings could not be read to their end (first {failed[0]}). Copy them again."
        )
