"""`scriptgraph match` and `follow`."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from pydantic import BaseModel, Field

from scriptgraph.api.graphs import Graph
from scriptgraph.errors import ScriptgraphError
from scriptgraph.graph.tracker import MAX_REMARK, Tracker
from scriptgraph.params import validated
from scriptgraph.reader.reading import Reader
from scriptgraph.reader.remarks import match_remark
from scriptgraph.sources.json_files import read_json_lines
from scriptgraph.sources.pathsets import StepTexts


class _Question(BaseModel):
    steps: StepTexts
    said: str = Field(max_length=MAX_REMARK)


def match(questions: Path) -> Iterator[dict[str, object]]:
    for question in [validated(_Question, record, where) for where, record in read_json_lines(questions)]:
        matched = match_remark(question.said, question.steps, Reader())
        yield {"done": [step for step, _ in matched.done], "unsure": [step for step, _ in matched.unsure]}


def _advice(graph: Graph, tracker: Tracker) -> Iterator[str]:
    yield from (f"Missed: {graph.steps[step]} ({step})" for step in tracker.missed())
    yield from (f"Warning: {warning}" for warning in tracker.warnings())
    following = [
        f"{step.text} ({step.id}{', optional' * (step.id in graph.optional)})" for step in tracker.next_steps()[:3]
    ]
    yield f"Next: {'; or '.join(following)}" if following else "That was the last step."
    if (left := tracker.time_left()).seconds:
        amount = f"{left.seconds / 60:.0f} min" if left.seconds >= 90 else f"{left.seconds:.0f} s"
        basis = (
            " of edited video"
            if left.video_seconds == left.seconds
            else ", partly by edited video" * bool(left.video_seconds)
        )
        yield f"Left: {'over' if left.unknown else 'about'} {amount}{basis}"


def follow(graph: Graph, lines: Iterable[str], say: Callable[[str], object]) -> None:
    tracker = graph.track()
    say(f"{graph.task}. Say what you have done, or type a step's number, `undo` or `quit`.")
    say("\n".join(_advice(graph, tracker)))
    for line in filter(None, map(str.strip, lines)):
        try:
            if line.lower() == "quit":
                return
            if line.lower() == "undo":
                tracker.undo()
            elif line.isdecimal() and len(line) < 9:
                tracker.mark(int(line))
            elif (heard := tracker.hear(line)).done:
                say("\n".join(f"Done: {step.text}" for step in heard.done))
            elif heard.unsure:
                say(f"Which do you mean: {'; or '.join(f'{step.text} ({step.id})' for step in heard.unsure)}?")
                continue
        except ScriptgraphError as error:
            say(str(error))
        say("\n".join(_advice(graph, tracker)))
