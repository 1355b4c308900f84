"""The audit, on real videos in which one step's words are removed, denied or moved. This follows `python -m training`.

Each task is read by weights that were fitted without it. Its videos are halved, and each half is audited by a graph
from the other. The denials are synthetic. A false alarm is the same finding on the video as it was.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

from benchmarks.common import show
from benchmarks.narrated import Case, read, said_cases, said_labels
from scriptgraph.api.inducing import graph_of_videos
from scriptgraph.graph.audit import Audit, audit_video
from scriptgraph.graph.queries import Rules
from scriptgraph.grounding.narration import ground_task
from scriptgraph.params import load_params
from scriptgraph.records import Cue, Video, first_occurrences

_DENIALS = (
    "I'm not going to {}",
    "we won't bother to {} today",
    "there's no need to {}",
    "I never {}, I just skip that",
)
_SECONDS_A_CUE = 3


def _audited(case: Case, video: Video, rules: Rules) -> Audit:
    steps, readings = read(replace(case, videos=(video,)), pinned=True)
    unordered = replace(steps, library=replace(steps.library, methods=(), conflicts=()))
    return audit_video(ground_task(unordered, readings, load_params().narration).videos[0], rules)


def _saying(video: Video, spans: Sequence[Sequence[float]], step: int) -> list[Cue]:
    own = [(start, end) for which, start, end in spans if which == step]
    return [cue for cue in video.cues if any(cue.start < end and start < cue.end for start, end in own)]


def _with(video: Video, without: Sequence[Cue], texts: Sequence[str] = (), at: float = 0) -> Video:
    """The video less some cues, and with others put in at a time. What follows them is delayed."""
    delay = _SECONDS_A_CUE * len(texts)
    kept = [cue for cue in video.cues if cue not in without]
    added = [Cue(at + _SECONDS_A_CUE * n, at + _SECONDS_A_CUE * (n + 1), text) for n, text in enumerate(texts)]
    later = [Cue(cue.start + delay, cue.end + delay, cue.text) for cue in kept if cue.start >= at]
    return replace(video, cues=(*(cue for cue in kept if cue.start < at), *added, *later))


def _trials(case: Case, video: Video, rules: Rules) -> Iterator[tuple[str, bool, bool]]:
    """Each fault: whether it is caught, and whether the same is claimed of the unchanged video."""
    random = Random(video.video_id)
    spans = sorted(case.truth[video.video_id], key=lambda span: span[1])
    said = [step for step in first_occurrences(span[0] for span in spans) if _saying(video, spans, step)]
    if not (needed := [step for step in said if rules.graph.steps[step].status == "required"]):
        return
    step = random.choice(needed)
    unchanged = _audited(case, video, rules)
    cues = _saying(video, spans, step)
    verdict = unchanged.steps[step].verdict
    removed = _audited(case, _with(video, cues), rules).steps[step].verdict
    yield "removed: not passed", removed != "heard", verdict != "heard"
    denial = random.choice(_DENIALS).format(case.steps[step].lower().rstrip("."))
    denied = _audited(case, _with(video, cues, [denial], cues[0].start), rules).steps[step].verdict
    yield "denied: not passed", denied != "heard", verdict != "heard"
    yield "denied: called denied", denied == "denied", verdict == "denied"

    in_order = [(a, b) for at, a in enumerate(said) for b in said[at + 1 :] if rules.must[a, b]]
    if apart := [(a, b) for a, b in in_order if not set(_saying(video, spans, a)) & set(_saying(video, spans, b))]:
        a, b = random.choice(apart)
        cues = _saying(video, spans, a)
        end = _saying(video, spans, b)[-1].end
        moved = _audited(case, _with(video, cues, [cue.text for cue in cues], end), rules)
        yield "moved: that pair out of order", (a, b) in moved.misordered, (a, b) in unchanged.misordered
        if not rules.misordered(tuple(said)):
            yield "moved: any pair out of order", bool(moved.misordered), bool(unchanged.misordered)


def trials(case: Case) -> Iterator[tuple[str, bool, bool]]:
    params = load_params()
    labels = said_labels(case.task)["videos"]
    halves = case.videos[::2], case.videos[1::2]
    for taught, audited in (halves, halves[::-1]):
        steps, readings = read(replace(case, videos=taught))
        rules = Rules(graph_of_videos(steps.library, ground_task(steps, readings, params.narration).videos, params)[0])
        for video in audited:
            if labels[video.video_id]["on_topic"]:
                yield from _trials(case, video, rules)


if __name__ == "__main__":
    counts: dict[str, Counter[str]] = {}
    for fault, caught, false_alarm in (trial for case in said_cases() for trial in trials(case)):
        counts.setdefault(fault, Counter()).update(videos=1, caught=int(caught), false_alarms=int(false_alarm))
    rows = {
        fault: {"videos": row["videos"]} | {name: row[name] / row["videos"] for name in ("caught", "false_alarms")}
        for fault, row in counts.items()
    }
    show("Audits", rows)
