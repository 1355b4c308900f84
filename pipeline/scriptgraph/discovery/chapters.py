"""A task's steps from its videos' chapters, which their makers have already named."""

from collections import Counter
from collections.abc import Sequence
from statistics import median

from scriptgraph.alignment.scale import measure_scale
from scriptgraph.core.records import MAX_STEPS, Video
from scriptgraph.core.wording import contradicts, stems
from scriptgraph.discovery.findings import Found
from scriptgraph.embedding.encoder import Embed

_SAME = 0.8
_NO_STEP = stems("intro introduction outro welcome ingredients conclusion ending credits thanks sponsor summary recap")


def steps_of_chapters(videos: Sequence[Video], embed: Embed) -> list[Found]:
    """The chapters that several videos have, each under its commonest title, in their usual order."""
    said = [
        (chapter.text[:1].upper() + chapter.text[1:], video.video_id, (at + 0.5) / len(video.chapters))
        for video in videos
        for at, chapter in enumerate(video.chapters)
        if not stems(chapter.text) <= _NO_STEP
    ]
    if not said:
        return []
    titles = [title for title, _ in Counter(sorted(title for title, _, _ in said)).most_common(4 * MAX_STEPS)]
    likeness = measure_scale(embed).likeness(embed(titles) @ embed(titles).T)
    leaders: list[int] = []
    leader_of = {}
    for at, title in enumerate(titles):
        alike = (other for other in leaders if likeness[at, other] >= _SAME and not contradicts(title, titles[other]))
        leader_of[title] = next(alike, at)
        leaders += [at] if leader_of[title] == at else []
    found = []
    for leader in leaders:
        places = {video: place for title, video, place in said if leader_of.get(title) == leader}
        if len(places) >= max(2, len(videos) / 5):
            found.append(Found(titles[leader], titles[leader], len(places), round(median(places.values()), 3)))
    return sorted(found, key=lambda step: step.position)
