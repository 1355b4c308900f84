"""Which of an article's steps a graph leaves out, and why. They keep their ids."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from scriptgraph.params import NarrationParams
from scriptgraph.records import Grounding, Library
from scriptgraph.text.words import stem_list, stems

_LONGEST_GAP = 2  # steps
_MOST = 0.5  # a step that is inferred in this share of the videos stays, though none is heard to say it
_ENOUGH_VIDEOS = 4  # with fewer, that none speaks of a step means nothing


def _is_needed(step: int, kept: Collection[int], library: Library) -> bool:
    """Whether the kept steps cannot do without it: it is a short gap among them, or it brings in a thing that the
    next of them use, as digging does the hole. A long run that no video bears out is another method, or an aside."""
    if any(step in menu for menu in library.menus) or library.steps[step].optional:
        return False
    things = set(stem_list(library.texts[step])[1:]) - stems(library.task)
    for method in (method for method in library.methods if step in method):
        place = method.index(step)
        earlier = [at for at in range(place) if method[at] in kept]
        later = [at for at in range(place + 1, min(place + _LONGEST_GAP + 1, len(method))) if method[at] in kept]
        new = things.difference(*(stems(library.texts[other]) for other in method[:place]))
        in_a_gap = earlier and later and later[0] - earlier[-1] - 1 <= _LONGEST_GAP
        if in_a_gap or any(new & stems(library.texts[method[at]]) for at in later):
            return True
    return False


def dropped_steps(
    library: Library, videos: Sequence[Grounding], params: NarrationParams, wanted: Collection[int] = ()
) -> tuple[str, ...]:
    """For each step, why it is left out, or nothing. The `wanted` steps stay."""
    every, used = range(len(library.steps)), [video for video in videos if video.path]
    if len(used) < _ENOUGH_VIDEOS:
        return ("",) * len(every)
    heard = Counter(step for video in used for step in video.path)
    found = Counter(step for video in used for step in {mention.step for mention in video.mentions})
    supported = [
        step for step in every if found[step] >= len(used) * max(params.min_support, _MOST * (not heard[step]))
    ]
    wanted = {*wanted, *(step for step in every if library.fixed and not library.steps[step].discovered)}
    kept = {*sorted(supported, key=lambda step: -heard[step])[: params.max_steps], *wanted}
    for _ in range(2):  # a needed step may leave a short gap of its own
        kept |= {step for step in every if _is_needed(step, kept, library)}

    def reason(step: int) -> str:
        if step in supported:
            return f"{params.max_steps} steps are better supported"
        return f"heard in {heard[step] or 'none'} of {len(used)} videos"

    return tuple("" if step in kept else reason(step) for step in every)


def without_dropped(videos: Iterable[Grounding], dropped: Sequence[str]) -> list[Grounding]:
    return [video.keeping(lambda mention: not dropped[mention.step]) for video in videos]
