"""What the tracker says. Every answer comes from the graph."""

import re
from collections.abc import Sequence

from scriptgraph.graph.outline import named, stated_time, support
from scriptgraph.graph.schema import Clip, GraphFile, GraphStep, clock
from scriptgraph.text.durations import lasting
from scriptgraph.text.words import stems

_MAX_OFFERED = 3
_ASKING = {
    "done": "Have you done",
    "undo": "Shall I take back",
    "skip": "Are you leaving out",
    "choose": "Will you go by",
}
_GIVES_A_REASON = re.compile(
    r"\b(?:because|otherwise|reason|why|that way|or (?:else|it|you|they)|so (?:that|it|you|they|the|nothing)"
    r"|if you don't|(?:keep|stop|prevent|avoid|protect|help)s?)\b",
    re.IGNORECASE,
)
_ASKING_WORDS = stems("what which why when where do does should can need have supposed go get")


def asking(graph: GraphFile, act: str, steps: Sequence[int]) -> str:
    if act == "all":
        return "Have you finished the whole task?"
    texts = [step.text for step in graph.steps]
    # Steps with the same words are told apart by the step before each.
    names = (
        f"“{texts[step]}”" + (f" after “{texts[step - 1]}”" if step and texts.count(texts[step]) > 1 else "")
        for step in steps
    )
    return f"{_ASKING[act]} {', or '.join(names)}?"


def skipping(graph: GraphFile, steps: Sequence[int]) -> str:
    told = {"required": "is required", "unconfirmed": "is not known to be optional"}
    own = (graph.steps[step] for step in steps)
    return " ".join(f"Warning: “{step.text}” {told[step.status]}." for step in own if step.status in told)


def passing(graph: GraphFile, steps: Sequence[int]) -> str:
    return f"Wait: {named(steps, graph)} should come first. Tell me when that is done." if steps else ""


def coming(graph: GraphFile, steps: Sequence[int]) -> str:
    following = [graph.steps[step].text + (" (optional)" if step in graph.optional else "") for step in steps]
    told = "; or ".join(following[:_MAX_OFFERED]).replace(" (optional) (optional)", " (optional)")
    return f"Next: {told}" if steps else "That was the last step."


def left(graph: GraphFile, ahead: Sequence[int]) -> str:
    return (
        f"{len(ahead)} left: {'; '.join(graph.steps[step].text for step in ahead)}."
        if ahead
        else "No needed step lies ahead."
    )


def missed(graph: GraphFile, steps: Sequence[int]) -> str:
    return f"Missed: {'; '.join(graph.steps[step].text for step in steps)}." if steps else ""


def _how_long(step: GraphStep) -> str:
    if time := stated_time(step):
        return f"“{step.text}” takes {lasting(*time)}."
    if step.video_seconds:
        return f"“{step.text}” lasts about {step.video_seconds.usual:.0f} s in edited video, and may take you longer."
    return f"The graph does not say how long “{step.text}” takes."


def _explanation(question: str, step: GraphStep) -> Clip | None:
    """Of the narrators' words about the step, those that share most with the question. A `why` needs a reason."""
    asked = stems(question) - _ASKING_WORDS
    clips = (*getattr(step, "explanations", ()), *step.clips)
    if "why" in question.casefold():
        clips = tuple(clip for clip in clips if _GIVES_A_REASON.search(clip.text))
    return max(clips, key=lambda clip: len(asked & stems(clip.text)), default=None)


def about_a_step(kind: str, question: str, graph: GraphFile, number: int) -> tuple[str, Clip | None]:
    """The answer to a question of this kind, and the moment that it quotes."""
    step = graph.steps[number]
    if kind == "long":
        return _how_long(step), None
    if kind == "skippable":
        verdicts = {"optional": "Yes, “{}” is optional.", "required": "No, “{}” is required."}
        verdict = verdicts.get(step.status, "The videos do not settle whether “{}” can be left out.")
        return f"{verdict.format(step.text)} {support(step, graph)}", None
    if not (clip := _explanation(question, step)):
        return f"The videos hold no answer to that. The step is “{step.text}”. {step.detail}".strip(), None
    when = "" if clip.start is None else f" at {clock(clip.start)}"
    return f"For “{step.text}”, see {clip.source or clip.video}{when}: “{clip.text}”", clip
