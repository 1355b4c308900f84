"""One task's narrated videos, and what the networks make of them. Each result is cached."""

from base64 import b64encode
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from scriptgraph.grounding.narration import align_videos
from scriptgraph.reader.listener import Listener
from scriptgraph.reader.passages import make_passages
from scriptgraph.records import Cue, Grounding, Library, Retrieved, Video
from scriptgraph.steps.discovery import find_steps
from scriptgraph.steps.findings import Discovery
from scriptgraph.storage.cache import Cache
from scriptgraph.storage.versions import result_key

Load = Callable[[Sequence[str]], list[Video]]  # the videos with these ids, in that order


@dataclass(frozen=True, slots=True)
class Hearing:
    videos: tuple[Grounding, ...] = ()
    knowledge: str = ""  # what the task has learned, as a `TaskModel` in base64


@dataclass(frozen=True, slots=True)
class TaskVideos:
    """Videos are loaded only where the cache lacks a result."""

    load: Load
    listener: Listener
    cache: Cache

    def key(self, *given: object) -> str:
        """For a result that the networks have a part in."""
        return result_key("evidence", self.listener.encoder.identity, self.listener.params.for_hearing(), given)

    def _loaded(self, rows: Iterable[Retrieved]) -> list[Video]:
        return self.load([row.video_id for row in rows])

    def discover(self, rows: Sequence[Retrieved], library: Library, may_add: bool) -> Discovery:
        """The steps that the videos say and the library lacks."""

        def find() -> Discovery:
            return find_steps(self._loaded(rows), library, self.listener, may_add, self.cache)

        return self.cache.remember(self.key("discovery", rows, library, may_add), Discovery, find)

    def hear(self, rows: Sequence[Retrieved], library: Library, pinned: Collection[str]) -> Hearing:
        """Align the videos together with the steps. The `pinned` ones are used whatever they seem to be about."""

        def ground() -> Hearing:
            found = align_videos(self._loaded(rows), library, self.listener, pinned)
            named = (replace(video, title=row.title, source=row.source) for video, row in zip(found.videos, rows))
            return Hearing(tuple(named), b64encode(found.model.to_bytes()).decode() if found.model else "")

        if not (rows and library.steps):
            return Hearing()
        return self.cache.remember(self.key("hearing", rows, library, sorted(pinned)), Hearing, ground)

    def passages(self, video_id: str) -> tuple[Cue, ...]:
        return make_passages(self.load([video_id])[0].cues, self.listener.params.narration)
