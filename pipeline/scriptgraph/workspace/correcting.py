"""The corrections that come after grounding. The `paths` stage and `scriptgraph review` both apply them from here."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from operator import attrgetter
from typing import TYPE_CHECKING

from scriptgraph.corrections.answers import is_at, taught
from scriptgraph.corrections.edits import Answer, edited_library, resolve, with_added, with_merged
from scriptgraph.corrections.override_ids import OverrideIds
from scriptgraph.corrections.overrides import DROPPED, EXCLUDED, IGNORED, MERGED, Override
from scriptgraph.params import Params
from scriptgraph.procedure.support import dropped_steps
from scriptgraph.reader.passages import make_passages, quote
from scriptgraph.records import NOTHING_HEARD, Cue, Grounding, Library, Mention, Step
from scriptgraph.storage.cache import Cache, digest
from scriptgraph.storage.versions import result_key
from scriptgraph.workspace import layout
from scriptgraph.workspace.captions import CaptionStore, all_captions
from scriptgraph.workspace.grounded import GroundedTask, held_out_videos, read_libraries
from scriptgraph.workspace.tables import Review, by_task, read_table

if TYPE_CHECKING:
    from scriptgraph.reader.trained import Listener

Twice = list[tuple[Grounding, Grounding]]  # a video as it was heard, and as it was labelled


def uncorrected_tasks() -> Iterator[tuple[GroundedTask, Twice]]:
    """A video that has labels goes by them."""
    labelled = by_task(read_table(layout.LABELLED_GROUNDING / "groundings.parquet", Grounding))
    narrated = by_task(read_table(layout.NARRATED_GROUNDING / "groundings.parquet", Grounding))
    held_out = held_out_videos()
    for entry in read_libraries():
        task = entry.library.task
        twice = []
        videos = {video.video_id: video for video in labelled.get(task, ())}
        for heard in narrated.get(task, ()):
            if seen := videos.get(heard.video_id):
                twice += [(heard, seen)] if seen.path and heard.timed and not heard.labelled else []
                heard = replace(seen, title=heard.title, source=heard.source or seen.source, denials=heard.denials)
            videos[heard.video_id] = heard
        sided = [replace(video, held_out=video_id in held_out) for video_id, video in videos.items()]
        yield GroundedTask(entry.library, sided, Review(task, (), ()), entry.problem), twice


class Corrector(ExitStack):
    """It loads the networks only to hear a step that the user has added, or a video that they have included."""

    def __init__(self, params: Params) -> None:
        super().__init__()
        self.params = params
        self.ids = OverrideIds()
        self._cache = Cache(layout.CACHE)

    @cached_property
    def captions(self) -> CaptionStore:
        return all_captions()

    @cached_property
    def _listener(self) -> "Listener":
        from scriptgraph.reader.trained import open_listener

        return self.enter_context(open_listener(self.params, self._cache))

    def passages(self, video_id: str) -> tuple[Cue, ...]:
        videos = self.captions.load({video_id} & self.captions.digests.keys())
        return tuple(part for video in videos for part in make_passages(video.cues, self.params.narration))

    def _words_at(self, answer: Answer) -> Mention | None:
        passages = self.passages(answer.video)
        moments = (Mention(answer.step, part.start, part.end, 1, "") for part in passages)
        near = [(abs(one.start - (answer.at or 0)), at, one) for at, one in enumerate(moments) if is_at(one, answer.at)]
        if not near:
            return None
        _, at, moment = min(near)
        return replace(moment, text=quote([part.text for part in passages], at))

    def _hear(self, video_ids: Sequence[str], library: Library) -> dict[str, Grounding]:
        """Whatever the videos seem to be about."""

        def ground() -> list[Grounding]:
            from scriptgraph.grounding.given_videos import ground_videos

            return list(ground_videos(list(self.captions.load(video_ids)), library, self._listener, video_ids))

        params = self.params
        digests = [(video, self.captions.digests[video]) for video in video_ids]
        reader = params.llm.model_dump(include={"model", "temperature", "reads", "window_words"})
        key = result_key("evidence", params.encoder, params.narration, params.labels, reader, library, digests)
        return {video.video_id: video for video in self._cache.remember(key, list[Grounding], ground)}

    def _included(self, video: Grounding, library: Library) -> Grounding:
        if video.labelled or video.dropped in ("", EXCLUDED, NOTHING_HEARD) or not library.steps:
            return video
        heard = self._hear([video.video_id], library)[video.video_id]
        return replace(heard, title=video.title, source=video.source, held_out=video.held_out)

    def _with_step(self, videos: list[Grounding], step: int, library: Library) -> list[Grounding]:
        """An added step is listened for by itself, so that it moves no other step's quotes."""
        narrated = [one.video_id for one in videos if not one.labelled and one.dropped in ("", NOTHING_HEARD)]
        found = self._hear(narrated, Library(library.task, (Step(library.texts[step]),))) if narrated else {}

        def joined(video: Grounding) -> Grounding:
            own = with_merged(found[video.video_id], {0: step})
            heard = (mention for mention in own.mentions if mention.heard and not own.labelled)
            mentions = tuple(sorted((*video.mentions, *heard), key=attrgetter("start")))
            both = replace(video, denials=video.denials + own.denials, candidates=video.candidates + own.candidates)
            return replace(both, mentions=mentions, dropped="").marked_if_silent()

        return [joined(video) if video.video_id in found else video for video in videos]

    def __call__(self, task: GroundedTask, override: Override) -> GroundedTask:
        library = with_added(task.library, override)
        names = [step.name for step in library.steps]
        params = self.params
        override, remarks = self.ids.by_name(library.task, override, names)
        edits = resolve(override, library, {video.video_id for video in task.videos})
        remarks += edits.unmatched

        choice = override.videos
        videos = [self._included(one, task.library) if one.video_id in choice.include else one for one in task.videos]
        for step in range(len(task.library.steps), len(library.steps)):
            videos = self._with_step(videos, step, library)
        library = edited_library(library, edits, params.library)
        videos = [with_merged(video, edits.merged) for video in videos]
        answers = [replace(one, step=edits.merged.get(one.step, one.step)) for one in edits.answers]
        videos, idle = taught(videos, answers, library, params.narration.heard, self._words_at)
        for one in idle:
            lack = f"words at {one.at:g} seconds for" if one.right else "such mention of"
            key = "confirm" if one.right else "reject"
            remarks.append(f"overrides.yaml, {key}: the video {one.video!r} has no {lack} {names[one.step]!r}.")
        # A video that was dropped is not brought back by an answer on it.
        unused = {one.video_id: one.dropped for one in videos if one.dropped not in ("", NOTHING_HEARD)}
        unused |= dict.fromkeys(choice.ignore, IGNORED)
        videos = [
            replace(one, mentions=(), denials=(), candidates=(), dropped=unused[one.video_id])
            if one.video_id in unused
            else one
            for one in videos
        ]

        dropped = list(dropped_steps(library, videos, params.narration, edits.wanted))
        for step in edits.dropped:
            dropped[step] = DROPPED
        for step, into in edits.merged.items():
            dropped[step] = f"{MERGED} “{library.texts[into]}”"
        early = digest(override.articles, override.labels, override.steps, choice.pin, choice.exclude)
        review = Review(library.task, tuple(dropped), tuple(dict.fromkeys(remarks)), library, edits.corrections, early)
        return GroundedTask(library, videos, review, task.problem)
