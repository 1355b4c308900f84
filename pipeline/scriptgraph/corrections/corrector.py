"""Applying to a task's evidence the corrections that come after grounding."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from scriptgraph.corrections.answers import Answer, is_at, taught, with_mentions
from scriptgraph.corrections.edits import Edits, edited_library, resolve, with_added
from scriptgraph.corrections.override_ids import Meanings, with_names
from scriptgraph.corrections.overrides import Override
from scriptgraph.grounding.task_videos import TaskVideos
from scriptgraph.records import EXCLUDED, IGNORED, IN_USE, Grounding, Library, Mention, Retrieved, Step, by_video
from scriptgraph.text.clauses import shown_quote


class Corrected(NamedTuple):
    library: Library
    videos: list[Grounding]
    edits: Edits
    meanings: Meanings
    remarks: tuple[str, ...]  # on the corrections that fit nothing


class Corrector(NamedTuple):
    """It runs the networks only to hear a step that is offered or added, or a video that the user has included."""

    narrated: Mapping[str, Retrieved]  # by video id
    videos: TaskVideos

    def _has_pictures(self, video_id: str) -> bool:
        return video_id in self.narrated and bool(self.narrated[video_id].pictures_digest)

    def _words_at(self, answer: Answer) -> Mention | None:
        at = answer.at or 0
        if answer.video not in self.narrated:
            return Mention(answer.step, at, at + 1, 1, "")
        passages = self.videos.passages(answer.video)
        if near := [part for part in passages if is_at(part, at)]:
            nearest = min(near, key=lambda part: abs(part.start - at))
            quote = shown_quote([part.text for part in passages], passages.index(nearest))
            return Mention(answer.step, nearest.start, nearest.end, 1, quote)
        return Mention(answer.step, at, at + 1, 1, "", seen=True) if self._has_pictures(answer.video) else None

    def _hear(self, video_ids: Sequence[str], library: Library) -> dict[str, Grounding]:
        hearing = self.videos.hear([self.narrated[video] for video in video_ids], library, pinned=video_ids)
        return by_video(hearing.videos)

    def _with_steps(self, videos: list[Grounding], steps: Sequence[int], library: Library) -> list[Grounding]:
        """They are listened for by themselves, so that they move no other step's quotes."""
        narrated = [video.video_id for video in videos if not video.labelled and video.dropped in IN_USE]
        found = self._hear(narrated, Library(library.task, tuple(Step(library.texts[step]) for step in steps)))

        def joined(video: Grounding) -> Grounding:
            new = found[video.video_id].renumbered(dict(enumerate(steps)))
            heard = (mention for mention in new.mentions if mention.heard and not new.labelled)
            video = replace(video, denials=video.denials + new.denials, candidates=video.candidates + new.candidates)
            return with_mentions(video, [*video.mentions, *heard])

        return [joined(video) if video.video_id in found else video for video in videos]

    def __call__(
        self, given: Library, heard_for: Library, videos: list[Grounding], override: Override, known: Meanings
    ) -> Corrected:
        """`videos` were grounded on `heard_for`, with which `given` begins. `known` has the override's ids."""
        params = self.videos.listener.params
        library = with_added(given, override)
        names = [step.name for step in library.steps]
        override, meanings, remarks = with_names(override, known, names)
        edits = resolve(override, library, {video.video_id for video in videos})

        left_out = [one.video_id for one in videos if not one.labelled and one.dropped not in (*IN_USE, EXCLUDED)]
        for name in set(left_out) & set(override.videos.include):
            heard = self._hear([name], heard_for)
            videos = [heard.get(video.video_id, video) for video in videos]
        videos = self._with_steps(videos, range(len(heard_for.steps), len(given.steps)), library)
        for step in range(len(given.steps), len(library.steps)):
            videos = self._with_steps(videos, [step], library)
        library = edited_library(library, edits, params.library)
        videos = [video.renumbered(edits.merged) for video in videos]

        answers = [answer._replace(step=edits.merged.get(answer.step, answer.step)) for answer in edits.answers]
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
