"""Discovery for one task: from its chapters or its narration, beside whatever steps it has already."""

from collections import ChainMap, defaultdict
from collections.abc import Sequence
from operator import attrgetter
from statistics import median

import numpy as np

from scriptgraph.networks.encoder import Embed
from scriptgraph.params import LibraryParams
from scriptgraph.reader.passages import Speech, embed_videos, quote
from scriptgraph.reader.shortlist import embed_steps, skimmed_chances
from scriptgraph.reader.trained import Listener
from scriptgraph.records import MAX_STEPS, Advice, Cue, Library, Video
from scriptgraph.steps.actions import Action, find_actions
from scriptgraph.steps.candidates import Candidate, choose, is_listed
from scriptgraph.steps.findings import DiscoveredStep, Discovery
from scriptgraph.steps.library import hazards
from scriptgraph.steps.rewording import reworded
from scriptgraph.steps.wordings import group_wordings
from scriptgraph.storage.cache import digest
from scriptgraph.text.phrases import announced_task
from scriptgraph.text.titles import names_no_step
from scriptgraph.text.words import WORDS, stem, stem_list, stems

_MOST_VIDEOS = 400
_FEWEST_STEPS = 2
_MANY = 0.08  # of the videos name a step in so many words, for a list to lack it; more say it in other words
_OF_A_FULL_VIDEO = 0.5  # of the listed steps that the upper quartile says, for a video to add to the list
_MOST_ADVICE = 5
_REMEDY = "Add some, or give the steps"


def steps_of_chapters(videos: Sequence[Video], embed: Embed, params: LibraryParams) -> list[Candidate]:
    """The chapters that several videos have, each under its commonest title, commonest first."""
    places: dict[str, dict[str, float]] = defaultdict(dict)  # by title and video
    for video in videos:
        for at, chapter in enumerate(video.chapters):
            if not names_no_step(chapter.text):
                places[chapter.text[:1].upper() + chapter.text[1:]][video.video_id] = (at + 0.5) / len(video.chapters)
    titles = sorted(places, key=lambda title: (-len(places[title]), title))[:MAX_STEPS]
    found = []
    for group in group_wordings(titles, embed, params):
        title = titles[group[0]]
        own = ChainMap(*(places[titles[one]] for one in group))
        if len(own) >= max(2, len(videos) / 5):
            found.append(Candidate(title, len(own), round(median(own.values()), 3)))
    return sorted(found, key=lambda step: -step.videos)


def narration_of(videos: Sequence[Video], library: Library, listener: Listener) -> list[Speech]:
    """Without the videos that say little of the task's list, since what they add is of another task."""
    params = listener.params.narration.model_copy(update={"method": "joint"})
    speech = [video for video in embed_videos(videos, listener.encoder, params) if video.passages]
    if not (library.steps and speech):
        return speech
    said = skimmed_chances(speech, embed_steps(library, listener.encoder)).sum(axis=1)
    least = _OF_A_FULL_VIDEO * np.percentile(said, 75)
    return [video for video, count in zip(speech, said) if count >= least]


def _advice(refusal: Action, videos: Sequence[Speech]) -> Advice:
    saying = refusal.one_a_video[0]
    video = videos[saying.video]
    passage = videos[saying.video].passages[saying.passage]
    words = Cue(passage.start, passage.end, quote(video.wording, saying.passage))
    return Advice(str(refusal.phrase), refusal.videos, video.video_id, words)


def _is_the_task(action: Action, task: str) -> bool:
    """`Make the tea` and `Change the tire` may be, but `Roll the sushi` is only a part of making a sushi roll."""
    has_its_verb = action.phrase.verb in WORDS["light_verbs"] or stem(action.phrase.verb) in stem_list(task)[:1]
    return has_its_verb and stems(str(action.phrase)) - WORDS["light_verbs"] <= stems(task)


def _is_in_so_many_words(action: Action, listed: Sequence[str], task: str) -> bool:
    """A list need not repeat its title, so under `Grill Steak`, `Flip often` holds `Flip the steak`."""
    verb, thing = action.core
    return any(verb in stems(step) and thing in stems(f"{task} {step}") for step in listed)


def _steps_and_advice(
    videos: Sequence[Video], library: Library, listener: Listener
) -> tuple[list[Candidate], list[Advice]]:
    """The steps are those beyond the library's, the best first."""
    listed = [*library.texts, *(step.detail for step in library.steps if step.detail)]
    speech = narration_of(videos, library, listener)
    actions, refusals = find_actions(speech)
    advice = [_advice(refusal, speech) for refusal in refusals[:_MOST_ADVICE]]
    if 2 * len(chaptered := [video for video in videos if video.chapters]) >= len(videos):
        chapters = steps_of_chapters(chaptered, listener.encoder, listener.params.library)
        if len(chapters) >= _FEWEST_STEPS:
            return [chapter for chapter in chapters if not is_listed(chapter, listed, listener)], advice
    if listed:
        many = max(_MANY * len(speech), 2)
        actions = [one for one in actions if one.videos >= many and not _is_in_so_many_words(one, listed, library.task)]
    task = library.task or announced_task([video.passages for video in speech])
    actions = [action for action in actions if not _is_the_task(action, task)]
    steps = choose(actions, speech, listed, listener)
    if listener.chat and listener.params.llm.words:
        steps = reworded(steps, task, listener.chat)
    return steps, advice


def find_steps(videos: Sequence[Video], library: Library, listener: Listener, may_add: bool = True) -> Discovery:
    """Beside a list, the steps that it lacks. They are only reported if it may not be added to."""
    params = listener.params
    usable = [video for video in videos if video.cues or video.chapters]
    usable = sorted(usable, key=lambda video: digest(video.video_id))[:_MOST_VIDEOS]
    if len(usable) < (least := params.discover.min_videos):
        problem = f"too few videos ({len(usable)}) to discover steps: that takes {least}. {_REMEDY}"
        return Discovery(problem="" if library.steps else problem)
    found, advice = _steps_and_advice(usable, library, listener)
    if len(found) < _FEWEST_STEPS and not library.steps:
        problem = f"its {len(usable)} videos share too few instructions in English to discover steps. {_REMEDY}"
        return Discovery(problem=problem)
    most = min(params.discover.max_steps, MAX_STEPS - len(library.steps))
    kept = sorted(found[:most], key=attrgetter("position"))
    steps = tuple(DiscoveredStep(step.text, step.videos, step.position) for step in kept)
    if library.steps and not (may_add and params.discover.add_to_articles):
        return Discovery(lacking=steps, advice=tuple(advice))
    conflicts = hazards([*library.texts, *(step.text for step in steps)], params.library.never_together)
    cut = tuple(step.text for step in found[most:])
    return Discovery(steps, cut=cut, conflicts=tuple(sorted(conflicts)), advice=tuple(advice))
