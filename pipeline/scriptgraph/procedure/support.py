"""Which steps are no part of the plan, and why. They keep their ids, counts and quotes."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from more_itertools import first

from scriptgraph.params import NarrationParams
from scriptgraph.records import Grounding, Library

OFFERED = "found in the videos, and not in the list"
UNSUPPORTED = "too few videos say it"
_MIN_VIDEOS = 2


def dropped_steps(
    library: Library, videos: Sequence[Grounding], params: NarrationParams, wanted: Collection[int] = ()
) -> tuple[str, ...]:
    """For each step, why it is left out of the plan, or nothing.

    People do not say what is obvious, so silence costs no step of the user's list or of the chosen article its place.

    Args:
        library: The task's steps.
        videos: Its grounded videos.
        params: `min_support` and `max_steps` decide about the steps of further articles.
        wanted: The steps that the user has asked for, which stay.
    """
    heard = Counter(step for video in videos for step in video.path)
    used = sum(bool(video.path) for video in videos)
    least = max(params.min_support * used, min(_MIN_VIDEOS, used))
    supported = {step for step, times in heard.most_common(params.max_steps) if times >= least}
    kept = {*wanted, *first(library.methods, ())}
    is_a_draft = all(step.discovered or step.added for step in library.steps)

    def reason(step: int) -> str:
        if step in kept or is_a_draft:
            return ""
        if library.steps[step].discovered:
            return OFFERED if heard[step] >= least else UNSUPPORTED
        return "" if library.fixed or step in supported else UNSUPPORTED

    return tuple(map(reason, range(len(library.steps))))


def without_dropped(videos: Iterable[Grounding], dropped: Sequence[str]) -> list[Grounding]:
    return [video.keeping(lambda mention: not dropped[mention.step]) for video in videos]
