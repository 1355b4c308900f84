"""Which of an article's steps a graph leaves out, and why. They keep their ids."""

from collections import Counter
from collections.abc import Collection, Sequence

from scriptgraph.core.config import NarrationParams
from scriptgraph.core.records import Grounding, Library
from scriptgraph.core.wording import stem_list, stems

_ENOUGH_VIDEOS = 4  # with fewer, that none speaks of a step means nothing


def _is_needed(step: int, kept: Collection[int], library: Library) -> bool:
    """Whether kept steps of its method deal with a thing that it deals with: it digs the hole that the tree goes in.

    It has to be the first to name that thing, or to lie between kept steps.
    """
    if any(step in menu for menu in library.menus) or library.steps[step].optional:
        return False
    things = set(stem_list(library.texts[step])[1:]) - stems(library.task)
    for method in (method for method in library.methods if step in method):
        earlier, later = method[: method.index(step)], method[method.index(step) + 1 :]
        named_later = {word for other in later if other in kept for word in stems(library.texts[other])}
        new = things.difference(*(stems(library.texts[other]) for other in earlier))
        kept_earlier = {word for other in earlier if other in kept for word in stems(library.texts[other])}
        if new & named_later or (kept_earlier and named_later and things & (kept_earlier | named_later)):
            return True
    return False


def dropped_steps(
    library: Library, videos: Sequence[Grounding], params: NarrationParams, wanted: Collection[int] = ()
) -> tuple[str, ...]:
    """For each step, why it is left out, or nothing. The `wanted` steps stay."""
    every, used = range(len(library.steps)), [video for video in videos if video.path]
    if library.fixed or len(used) < _ENOUGH_VIDEOS:
        return ("",) * len(every)
    heard = Counter(step for video in used for step in video.path)
    found = Counter(step for video in used for step in {mention.step for mention in video.mentions})
    supported = [step for step in every if heard[step] and found[step] >= params.min_support * len(used)]
    kept = {*sorted(supported, key=lambda step: -heard[step])[: params.max_steps], *wanted}
    kept |= {step for step in every if _is_needed(step, kept, library)}

    def reason(step: int) -> str:
        if step in supported:
            return f"{params.max_steps} steps are better supported"
        return (
            f"only {heard[step]} of {len(used)} videos speak of it"
            if heard[step]
            else f"none of {len(used)} videos speaks of it"
        )

    return tuple("" if step in kept else reason(step) for step in every)
