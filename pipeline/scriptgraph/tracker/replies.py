"""What the tracker says. Every answer comes from the graph."""

import re
from collections.abc import Sequence
from itertools import dropwhile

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
# What an answer has to hold, by the kind of question
_ANSWERS = {
    r"\bwhy\b|\bfor\?": r"\b(?:because|otherwise|reason|why|that way|or (?:else|it|you)|so (?:that|it|you|they|the|no)"
    r"|if you don't|keep|stop|prevent|avoid|protect|help)",
    r"\b(?:which|what) (?:way|direction|side)\b": r"left|right\b(?!,)|clockwise|wards?\b|facing|pointing|away from",
}
_ASKING_WORDS = stems("what which why when where do does should can need have supposed go get show me see")


def asking(graph: GraphFile, act: str, steps: Sequence[int]) -> str:
    if act == "all":
        return "Have you finished the whole task?"
    texts = graph.texts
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


def _explained(question: str, step: GraphStep) -> tuple[str, Clip | None]:
    """By those of the narrators' words about the step that share most with the question."""
    own = stems(step.text)
    needed = next((answer for asks, answer in _ANSWERS.items() if re.search(asks, question.casefold())), "")

    def may_answer(clip: Clip) -> bool:
        # What comes before the step is named is about the step before.
        from_the_step = dropwhile(lambda word: needed and not stems(word) & own, clip.text.casefold().split())
        return bool(re.search(needed, " ".join(from_the_step)))

    asked = stems(question) - own - _ASKING_WORDS
    clips = filter(may_answer, (*step.clips, *step.explanations))
    if not (clip := max(clips, key=lambda clip: len(asked & stems(clip.text)), default=None)):
        return f"The videos hold no answer to that. The step is “{step.text}”. {step.detail}".strip(), None
    doubt = "" if needed or not asked or asked & stems(clip.text) else "The videos may hold no answer to that. "
    when = "" if clip.start is None else f" at {clock(clip.start)}"
    return f"{doubt}For “{step.text}”, see {clip.source or clip.video}{when}: “{clip.text}”", clip


def about_a_step(kind: str, question: str, graph: GraphFile, number: int) -> tuple[str, Clip | None]:
    """The answer to a question of this kind, and the moment that it quotes."""
    step = graph.steps[number]
    if kind == "long":
        return _how_long(step), None
    if kind == "skippable":
        verdicts = {"optional": "Yes, “{}” is optional.", "required": "No, “{}” is required."}
        verdict = verdicts.get(step.status, "The videos do not settle whether “{}” can be left out.")
        return f"{verdict.format(step.text)} {support(step, graph)}", None
    return _explained(question, step)
