"""Applying to a task's evidence the corrections that come after grounding."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter

from scriptgraph.corrections.answers import is_at, taught
from scriptgraph.corrections.edits import Answer, Edits, edited_library, resolve, with_added, with_merged
from scriptgraph.corrections.override_ids import Meanings, with_names
from scriptgraph.corrections.overrides import Override
from scriptgraph.grounding.task_videos import TaskVideos
from scriptgraph.records import EXCLUDED, IGNORED, IN_USE, Grounding, Library, Mention, Retrieved, Step
from scriptgraph.text.clauses import shown_quote


@dataclass(frozen=True, slots=True)
class Corrected:
    library: Library
    videos: list[Grounding]
    edits: Edits
    meanings: Meanings
    remarks: tuple[str, ...]  # on the corrections that fit nothing


@dataclass(frozen=True, slots=True)
class Corrector:
    """It runs the networks only to hear a step that the user has added, or a video that they have included."""

    narrated: Mapping[str, Retrieved]  # by video id
    videos: TaskVideos

    def _has_pictures(self, video_id: str) -> bool:
        return video_id in self.narrated and bool(self.narrated[video_id].pictures_digest)

    def _words_at(self, answer: Answer) -> Mention | None:
        passages = self.videos.passages(answer.video) if answer.video in self.narrated else ()
        moments = [Mention(answer.step, part.start, part.end, 1, "") for part in passages]
        near = [at for at, moment in enumerate(moments) if is_at(moment, answer.at)]
        if not near:
            is_seen = self._has_pictures(answer.video)
            only_labelled = answer.video not in self.narrated
            moment = Mention(answer.step, answer.at or 0, (answer.at or 0) + 1, 1, "", seen=is_seen)
            return moment if is_seen or only_labelled else None
        nearest = min(near, key=lambda at: abs(moments[at].start - (answer.at or 0)))
        return replace(moments[nearest], text=shown_quote([part.text for part in passages], nearest))

    def _hear(self, video_ids: Sequence[str], library: Library) -> dict[str, Grounding]:
        hearing = self.videos.hear([self.narrated[video] for video in video_ids], library, pinned=video_ids)
        return {video.video_id: video for video in hearing.videos}

    def _included(self, video: Grounding, library: Library) -> Grounding:
        if video.labelled or video.dropped in (*IN_USE, EXCLUDED):
            return video
        return self._hear([video.video_id], library).get(video.video_id, video)

    def _with_step(self, videos: list[Grounding], step: int, library: Library) -> list[Grounding]:
        """An added step is listened for by itself, so that it moves no other step's quotes."""
        narrated = [video.video_id for video in videos if not video.labelled and video.dropped in IN_USE]
        found = self._hear(narrated, Library(library.task, (Step(library.texts[step]),)))

        def joined(video: Grounding) -> Grounding:
            new = with_merged(found[video.video_id], {0: step})
            heard = (mention for mention in new.mentions if mention.heard and not new.labelled)
            return replace(
                video,
                mentions=tuple(sorted((*video.mentions, *heard), key=attrgetter("start"))),
                denials=video.denials + new.denials,
                candidates=video.candidates + new.candidates,
                dropped="",
            ).marked_if_silent()

        return [joined(video) if video.video_id in found else video for video in videos]

    def __call__(self, heard_for: Library, videos: list[Grounding], override: Override, known: Meanings) -> Corrected:
        """`videos` were grounded on the library `heard_for`. `known` has what the override's ids stand for."""
        params = self.videos.listener.params
        library = with_added(heard_for, override)
        names = [step.name for step in library.steps]
        override, meanings, remarks = with_names(override, known, names)
        edits = resolve(override, library, {video.video_id for video in videos})

        included = override.videos.include
        videos = [self._included(video, heard_for) if video.video_id in included else video for video in videos]
        for step in range(len(heard_for.steps), len(library.steps)):
            videos = self._with_step(videos, step, library)
        library = edited_library(library, edits, params.library)
        videos = [with_merged(video, edits.merged) for video in videos]

        answers = [replace(answer, step=edits.merged.get(answer.step, answer.step)) for answer in edits.answers]
        videos, idle = taught(videos, answers, params.narration.heard, self._words_at)
        idle = [answer for answer in idle if not self._has_pictures(answer.video)]  # it may reject what is seen later
        remarks += [*edits.unmatched, *(_fits_nothing(answer, names[answer.step]) for answer in idle)]
        videos = [_unless_left_out(video, override.videos.ignore) for video in videos]
        return Corrected(library, videos, edits, meanings, tuple(dict.fromkeys(remarks)))


def _fits_nothing(answer: Answer, step: str) -> str:
    if answer.right:
        return (
            f"overrides.yaml, confirm: the video {answer.video!r} has no words at {answer.at:g} seconds for {step!r}."
        )
    return f"overrides.yaml, reject: the video {answer.video!r} has no such mention of {step!r}."


def _unless_left_out(video: Grounding, ignored: Collection[str]) -> Grounding:
    """A video that was dropped is not brought back by an answer on it."""
    reason = IGNORED if video.video_id in ignored else video.dropped
    return video if reason in IN_USE else replace(video, mentions=(), denials=(), candidates=(), dropped=reason)
