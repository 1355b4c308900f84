"""After a video's speech is aligned: its chapters are labels, and a transcript may have no times."""

from dataclasses import replace

from scriptgraph.core.config import LabelParams
from scriptgraph.core.records import Grounding, Library, Mention, Video
from scriptgraph.embedding.encoder import Embed
from scriptgraph.grounding.label_matching import match_labels


def finished(narrated: Grounding, video: Video, library: Library, embed: Embed, params: LabelParams) -> Grounding:
    """The video by its chapters, if they show at least as many steps as were heard."""
    if video.chapters:
        matches = match_labels([chapter.text for chapter in video.chapters], library, embed, params)
        mentions = tuple(
            Mention(match.step, chapter.start, chapter.end, match.score, chapter.text, chance=match.score)
            for chapter, match in zip(video.chapters, matches)
            if match.step is not None
        )
        labelled = replace(narrated, mentions=mentions, labelled=True, dropped="")
        if len(labelled.path) >= max(len(narrated.path), 1):
            return labelled
    if video.timed:
        return narrated
    mentions = tuple(replace(found, start=0, end=0) for found in narrated.mentions)
    denials = tuple(replace(found, start=0, end=0) for found in narrated.denials)
    return replace(narrated, mentions=mentions, denials=denials, timed=False)
