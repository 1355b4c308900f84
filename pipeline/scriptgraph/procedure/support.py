"""Which of an article's steps a graph leaves out, and why. They keep their ids."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from more_itertools import split_at

from scriptgraph.params import NarrationParams
from scriptgraph.records import Grounding, Library

_LONGEST_GAP = 2  # steps
_MOST = 0.5  # a step that is inferred in this share of the videos stays, though none is heard to say it
# the share and the number of videos that say a step, for it to be added to a list
_MANY = 0.2
_FEWEST_TO_ADD = 3
_ENOUGH_VIDEOS = 4  # with fewer, that none speaks of a step means nothing


def _is_in_a_short_gap(step: int, kept: Collection[int], library: Library) -> bool:
    """Between kept steps. A long run that no video bears out is another method, or an aside."""
    if any(step in menu for menu in library.menus) or library.steps[step].optional or library.steps[step].discovered:
        return False
    runs = (run for method in library.methods for run in list(split_at(method, kept.__contains__))[1:-1])
    return any(step in run and len(run) <= _LONGEST_GAP for run in runs)


def dropped_steps(
    library: Library, videos: Sequence[Grounding], params: NarrationParams, wanted: Collection[int] = ()
) -> tuple[str, ...]:
    """For each step, why it is left out, or nothing. The `wanted` steps stay."""
    every = range(len(library.steps))
    used = [video for video in videos if video.path]
    if len(used) < _ENOUGH_VIDEOS:
        return ("",) * len(every)
    heard = Counter(step for video in used for step in video.path)
    found = Counter(step for video in used for step in {mention.step for mention in video.mentions})
    least = [params.min_support if heard[step] else max(params.min_support, _MOST) for step in every]
    # A discovered step has no author, so it stands on what is heard alone.
    to_be_found = max(_MANY * len(used), _FEWEST_TO_ADD) if library.lines else 2
    supported = [
        step
        for step in every
        if found[step] >= least[step] * len(used) and (heard[step] >= to_be_found or not library.steps[step].discovered)
    ]
    wanted = {*wanted, *(step for step in every if library.fixed and not library.steps[step].discovered)}
    kept = {*sorted(supported, key=lambda step: -heard[step])[: params.max_steps], *wanted}
    kept |= {step for step in every if _is_in_a_short_gap(step, kept, library)}

    def reason(step: int) -> str:
        if step in supported:
            return f"{params.max_steps} steps are better supported"
        return f"said in only {heard[step]} of the videos" if heard[step] else "said in none of the videos"

    return tuple("" if step in kept else reason(step) for step in every)


def without_dropped(videos: Iterable[Grounding], dropped: Sequence[str]) -> list[Grounding]:
    return [video.keeping(lambda mention: not dropped[mention.step]) for video in videos]
