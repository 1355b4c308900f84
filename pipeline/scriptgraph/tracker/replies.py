"""What the tracker says. Every answer comes from the graph."""

from collections.abc import Sequence

from scriptgraph.graph.checklist import lasting, support
from scriptgraph.graph.schema import Clip, GraphFile, GraphStep, clock

_OFFERED = 3
_NOTHING_AHEAD = "No needed step lies ahead."
_ASKING = {
    "done": "Have you done",
    "undo": "Shall I take back",
    "skip": "Are you leaving out",
    "choose": "Will you go by",
}


def stated(step: GraphStep) -> tuple[float, float] | None:
    """The least and the most seconds, by its own words or else by its narrators'."""
    spoken = step.spoken_seconds
    return step.stated_seconds or ((spoken.low, spoken.high) if spoken else None)


def asking(graph: GraphFile, act: str, steps: Sequence[int]) -> str:
    if act == "all":
        return "Have you finished the whole task?"
    return f"{_ASKING[act]} {', or '.join(f'“{graph.steps[step].text}” ({step})' for step in steps)}?"


def skipping(graph: GraphFile, steps: Sequence[int]) -> str:
    told = {"required": "is required", "unconfirmed": "is not known to be optional"}
    own = (graph.steps[step] for step in steps)
    return " ".join(f"Warning: “{step.text}” {told[step.status]}." for step in own if step.status in told)


def coming(graph: GraphFile, steps: Sequence[int]) -> str:
    following = [
        f"{graph.steps[step].text} ({step}{', optional' * (step in graph.optional)})" for step in steps[:_OFFERED]
    ]
    return f"Next: {'; or '.join(following)}" if following else "That was the last step."


def left(graph: GraphFile, ahead: Sequence[int]) -> str:
    return f"{len(ahead)} left: {'; '.join(graph.steps[step].text for step in ahead)}." if ahead else _NOTHING_AHEAD


def missed(graph: GraphFile, steps: Sequence[int]) -> str:
    return f" Missed: {'; '.join(graph.steps[step].text for step in steps)}." if steps else ""


def time_left(seconds: float, in_video: float, unknown: int) -> str:
    if not seconds:
        return "The graph does not say how long the rest takes." if unknown else _NOTHING_AHEAD
    amount = f"{seconds / 60:.0f} min" if seconds >= 90 else f"{seconds:.0f} s"
    basis = " of edited video" if in_video == seconds else ", partly by edited video" * bool(in_video)
    return f"Left: {'over' if unknown else 'about'} {amount}{basis}"


def _how_long(step: GraphStep) -> str:
    if seconds := stated(step):
        return f"“{step.text}” takes {lasting(*seconds)}."
    if step.video_seconds:
        return f"“{step.text}” lasts about {step.video_seconds.usual:.0f} s in edited video, and may take you longer."
    return f"The graph does not say how long “{step.text}” takes."


def _shown(step: GraphStep, clip: Clip | None) -> str:
    if not clip:
        return f"There is no clip of “{step.text}”."
    when = "" if clip.start is None else f" at {clock(clip.start)}"
    return f"For “{step.text}”, {'perhaps ' * (not clip.is_sure)}see {clip.source or clip.video}{when}: “{clip.text}”"


def about_a_step(question: str, graph: GraphFile, number: int) -> tuple[str, Clip | None]:
    step = graph.steps[number]
    if question == "long":
        return _how_long(step), None
    if question == "show":
        clip = next(iter(step.clips), step.quote)
        return _shown(step, clip), clip
    if question == "skippable":
        verdicts = {"optional": "Yes, “{}” is optional.", "required": "No, “{}” is required."}
        verdict = verdicts.get(step.status, "The videos do not settle whether “{}” can be left out.")
        return f"{verdict.format(step.text)} {support(step, graph)}", None
    return f"The graph says no more than this: {step.text}{f' ({step.detail})' * bool(step.detail)}.", None
