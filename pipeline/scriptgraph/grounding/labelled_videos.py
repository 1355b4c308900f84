"""Videos that name their own steps: by labels, or by chapters."""

from collections.abc import Sequence
from dataclasses import replace

from scriptgraph.inputs.segments import label_key, segments_by_video
from scriptgraph.networks.encoder import Embed
from scriptgraph.params import LabelParams
from scriptgraph.reader.label_matches import match_labels
from scriptgraph.records import Grounding, LabelUse, Library, Mention, Segment, Video


def with_chapters(narrated: Grounding, video: Video, library: Library, embed: Embed, params: LabelParams) -> Grounding:
    """The video by its chapters, if they show at least as many steps as were heard."""
    if video.chapters:
        matches = match_labels([chapter.text for chapter in video.chapters], library, embed, params)
        mentions = tuple(
            Mention(match.step, chapter.start, chapter.end, match.score, chapter.text, chance=match.score)
            for chapter, match in zip(video.chapters, matches)
            if match.step is not None
        )
        labelled = replace(narrated, mentions=mentions, labelled=True, dropped="", candidates=())
        if len(labelled.path) >= max(len(narrated.path), 1):
            return labelled
    return replace(narrated, timed=video.timed, on_screen=video.on_screen)


def ground_labelled(task: str, uses: Sequence[LabelUse], segments: Sequence[Segment]) -> list[Grounding]:
    step_of = {label_key(use.label): use.step for use in uses}
    videos = []
    for video_id, labelled in segments_by_video(segments).items():
        mentions = tuple(
            Mention(step, segment.start, segment.end, 1.0, segment.label, chance=1.0)
            for segment in labelled
            if (step := step_of[label_key(segment.label)]) is not None
        )
        dropped = "" if mentions else "no label matched"
        videos.append(Grounding(task, video_id, mentions, labelled=True, dropped=dropped, source=labelled[0].source))
    return videos
