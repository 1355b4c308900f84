"""Discovery for one task: from its chapters or its narration, beside whatever steps it has already."""

from collections import ChainMap, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter
from statistics import median

from scriptgraph.files.cache import digest
from scriptgraph.params import LibraryParams, Params
from scriptgraph.reader.passages import embed_videos
from scriptgraph.reader.reading import Listener
from scriptgraph.records import MAX_STEPS, Library, Video
from scriptgraph.steps.actions import discover_steps
from scriptgraph.steps.findings import DiscoveredStep, Discovery
from scriptgraph.steps.wordings import group_wordings
from scriptgraph.text.titles import names_no_step
from scriptgraph.text.vectors.encoder import Embed, Encoder, measure_scale
from scriptgraph.text.words import stems

_MOST_VIDEOS = 400
_FEWEST_STEPS = 2
_KNOWN = 0.65  # a step this like one of the list is that step


def find_steps(videos: Sequence[Video], task: str, listener: Listener) -> Discovery:
    params, remedy = listener.params, "Add some, or give the steps"
    usable = [video for video in videos if video.cues or video.chapters]
    usable = sorted(usable, key=lambda video: digest(video.video_id))[:_MOST_VIDEOS]
    if len(usable) < (least := params.discover.min_videos):
        problem = f"too few videos ({len(usable)}) to discover steps: that takes {least}. {remedy}"
        return Discovery(len(videos), problem=problem)
    chaptered = [video for video in usable if video.chapters]
    found = steps_of_chapters(chaptered, listener.encoder, params.library) if 2 * len(chaptered) >= len(usable) else []
    if len(found) < _FEWEST_STEPS:
        speech = embed_videos(usable, listener.encoder, params.narration.model_copy(update={"method": "joint"}))
        actions = discover_steps([video for video in speech if video.passages], listener.encoder)
        found = [step for step in actions if stems(step.text) != stems(task)]  # the task is not one of its own steps
    if len(found) < _FEWEST_STEPS:
        problem = f"its {len(usable)} videos share too few instructions in English to discover steps. {remedy}"
        return Discovery(len(videos), problem=problem)
    kept, cut = found[: params.discover.max_steps], found[params.discover.max_steps :]
    return Discovery(len(videos), tuple(sorted(kept, key=attrgetter("position"))), cut=tuple(step.text for step in cut))


def _not_among(
    found: Sequence[DiscoveredStep], listed: Sequence[str], task: str, encoder: Encoder
) -> list[DiscoveredStep]:
    """The steps that are like none of those listed, and deal with a thing that none of them names."""
    if not (found and listed):
        return list(found)
    likeness = measure_scale(encoder).likeness(encoder([step.text for step in found]) @ encoder(listed).T).max(axis=1)
    named = stems(" ".join((task, *listed)))
    unlike = (step for step, like in zip(found, likeness) if like < _KNOWN)
    return [step for step in unlike if stems(step.thing) and not stems(step.thing) & named]


def steps_of_chapters(videos: Sequence[Video], embed: Embed, params: LibraryParams) -> list[DiscoveredStep]:
    """The chapters that several videos have, each under its commonest title, commonest first."""
    places: dict[str, dict[str, float]] = defaultdict(dict)  # by title and video
    for video in videos:
        for at, chapter in enumerate(video.chapters):
            if not names_no_step(chapter.text):
                places[chapter.text[:1].upper() + chapter.text[1:]][video.video_id] = (at + 0.5) / len(video.chapters)
    titles, found = sorted(places, key=lambda title: (-len(places[title]), title))[:MAX_STEPS], []
    for group in group_wordings(titles, embed, params):
        title, own = titles[group[0]], ChainMap(*(places[titles[one]] for one in group))
        if len(own) >= max(2, len(videos) / 5):
            found.append(DiscoveredStep(title, title, len(own), round(median(own.values()), 3)))
    return sorted(found, key=lambda step: -step.videos)


_MANY = 0.15  # of the videos name a step, for an article to lack it


def reconciled(
    library: Library, now: Discovery, earlier: Discovery | None, encoder: Encoder, params: Params
) -> Discovery:
    """Steps keep their names and ids until the videos have doubled, or the library or the settings change."""
    new: Sequence[DiscoveredStep] = now.steps
    if library.steps:
        common = [step for step in new if step.videos >= max(_MANY * now.videos, 3)]
        new = _not_among(common, [f"{step.text} {step.detail}" for step in library.steps], library.task, encoder)
        if not params.discover.add_to_articles:
            return Discovery(now.videos, lacking=tuple(new))
    basis = digest(library, params.discover, params.encoder)
    if earlier and earlier.steps and earlier.basis == basis and earlier.videos / 2 < now.videos < 2 * earlier.videos:
        new = (*earlier.steps, *_not_among(new, [step.text for step in earlier.steps], library.task, encoder))
        now = replace(earlier, problem="", cut=now.cut)
    kept = tuple(new[: min(params.discover.max_steps, MAX_STEPS - len(library.steps))])
    texts = [step.text for step in kept]
    cut = tuple(text for text in (*(step.text for step in new), *now.cut) if text not in texts)
    return replace(now, steps=kept, cut=cut, basis=basis)
