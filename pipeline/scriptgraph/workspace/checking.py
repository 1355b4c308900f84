"""`scriptgraph check`: what a run would read, skip and lack. No model is loaded."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import TypeVar

from scriptgraph.errors import ScriptgraphError
from scriptgraph.grounding.retrieval import speaks_of
from scriptgraph.params import Params
from scriptgraph.records import Task
from scriptgraph.sources.articles import read_articles
from scriptgraph.sources.captions import read_captions
from scriptgraph.sources.labelled import read_labelled
from scriptgraph.sources.opening import Skipped, read_lines
from scriptgraph.sources.overrides import Overrides, cut_by_comments, read_overrides
from scriptgraph.sources.titles import read_titles
from scriptgraph.steps.articles import TitleIndex
from scriptgraph.steps.tasks import FEW_ARTICLES, gather_tasks
from scriptgraph.text.titles import task_key
from scriptgraph.text.words import stems
from scriptgraph.workspace import layout

T = TypeVar("T")
_QUICK = {"article lists": 50_000, "narrated videos": 3_000, "titles": 100_000}  # each a few seconds' reading


class Checkup:
    def __init__(self, params: Params, everything: bool) -> None:
        self.lines: list[str] = []
        self.faults: list[str] = []
        self._params, self._everything, self._partial = params, everything, False

    def _read(self, what: str, reader: Callable[[], Iterable[T]]) -> Iterator[T]:
        limit, count = None if self._everything else _QUICK.get(what), 0
        try:
            for record in islice(reader(), limit):
                count += 1
                yield record
        except ScriptgraphError as error:
            self.faults.append(str(error))
        self._partial |= count == limit
        self.lines.append(
            f"{count:>9,} {what}" + (", and stopped there: --all reads the rest" if count == limit else "")
        )

    def _judge(self, task: Task, index: TitleIndex, overrides: Overrides, labelled: int, hints: list[set[str]]) -> str:
        override = overrides.of(task.name)
        index.resolve(task.name, (*override.articles.pin, *override.articles.exclude))
        articles = {
            *index.matching(task.name, self._params.library),
            *index.titled(task.article),
            *override.articles.pin,
        }
        narrated = sum(speaks_of(task.name, said) for said in hints) + len(override.videos.pin)
        steps = (
            "its own steps" if override.steps else f"{len(articles)} candidate articles" if articles else "NO ARTICLE"
        )
        if not (override.steps or articles) and index.titles:
            steps += f" (nearest: {'; '.join(index.nearest(task.name))})"
        videos = f"{labelled} labelled videos, about {narrated} narrated" if labelled or narrated else "NO VIDEOS"
        return f"  {task.name}: {steps}; {videos}"

    def run(self) -> None:
        sources, skipped = layout.Sources(Path(self._params.sources)), Skipped()
        folders = sources.folders
        labelled: list[Task] = []
        unreadable: list[str] = []

        def labelled_videos() -> set[tuple[str, str]]:
            tasks, segments = read_labelled(folders["labelled"], skipped)
            labelled.extend(tasks)
            return {(task_key(segment.task), segment.video_id) for segment in segments}

        index = TitleIndex(
            article.title
            for article in self._read("article lists", lambda: read_articles(folders["articles"], skipped))
        )
        pairs = list(self._read("labelled videos", labelled_videos))
        counts = Counter(task for task, _ in pairs)
        titles = {
            title.video_id: title.text
            for title in self._read("titles", lambda: read_titles(folders["titles"], skipped))
        }
        videos = (
            *self._read("narrated videos", lambda: read_captions(sources.videos, skipped, side_by_side=True)),
            *self._read(
                "videos in the inbox",
                lambda: read_captions([layout.INBOX], skipped, unreadable) if layout.INBOX.exists() else (),
            ),
        )
        hints = [
            stems(video.title or titles.get(video.video_id) or " ".join(cue.text for cue in video.cues))
            for video in videos
        ]
        if untitled := sum(not video.title and video.video_id not in titles for video in videos):
            self.lines.append(f"{untitled:,} videos have no title, so their captions will stand in for one.")
        self.lines += skipped.lines() + [f"Will be skipped: {fault}" for fault in unreadable]
        if self.faults:
            return
        if recordings := sum(bool(video.media) for video in videos):
            self.lines.append(f"{recordings:,} recordings have no captions, and will be transcribed.")
        self.lines += cut_by_comments(layout.OVERRIDES)
        overrides = read_overrides(layout.OVERRIDES)
        known = {video.video_id for video in videos} | {video for _, video in pairs}
        for name, override in overrides.tasks.items():
            for video in (*override.videos.pin, *override.videos.exclude, *(entry.video for entry in override.reject)):
                if video not in known and not self._partial:
                    self.lines.append(f"overrides.yaml, {name}: there is no video {video!r}.")
        if videos and not (read_lines(sources.tasks) or labelled or 0 < len(index.titles) <= FEW_ARTICLES):
            self.lines.append(
                "The tasks will come from the videos' folders or titles, and their steps from the narration."
            )
            return
        tasks = gather_tasks(sources.tasks, labelled, overrides, index.titles, list)
        self.lines.append(
            f"{len(tasks)} tasks, judged by keywords" + (" in the part that was read:" if self._partial else ":")
        )
        self.lines += [self._judge(task, index, overrides, counts[task_key(task.name)], hints) for task in tasks]
