"""`scriptgraph next`, `match` and `follow`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

from pydantic import BaseModel, Field

from scriptgraph.api.graphs import Graph, load_graph, load_model
from scriptgraph.errors import ScriptgraphError
from scriptgraph.graph.tracker import MAX_REMARK, Tracker
from scriptgraph.params import validated
from scriptgraph.reader.choosing import match_remark
from scriptgraph.reader.reading import Reader
from scriptgraph.sources.opening import read_json_lines
from scriptgraph.sources.pathsets import StepTexts, read_procedure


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
    first = tracker.next_steps()[:3]
    following = [f"{step.text} ({step.id}{', optional' * (step.id in graph.optional)})" for step in first]
    yield f"Next: {'; or '.join(following)}" if following else "That was the last step."
    if (left := tracker.time_left()).seconds:
        amount = f"{left.seconds / 60:.0f} min" if left.seconds >= 90 else f"{left.seconds:.0f} s"
        partly = ", partly by edited video" if left.video_seconds else ""
        basis = " of edited video" if left.video_seconds == left.seconds else partly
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


def next_steps(source: Path, said: Sequence[str | int], task: str | None, steps: Path | None) -> dict[str, object]:
    if not source.is_dir():
        graph = load_graph(source)
        following, completion = graph.next_steps(said), graph.complete(said)
    elif task is None:
        raise ScriptgraphError(f"{source} is a model, which knows several tasks. Name one with --task.")
    else:
        model, texts = load_model(source), read_procedure(steps, task).steps if steps else None
        following, completion = model.next_steps(task, said, steps=texts), model.complete(task, said, steps=texts)
    return {
        "next": [asdict(step) | {"probability": round(step.probability, 4)} for step in following],
        "finished": round(max(0, 1 - sum(step.probability for step in following)), 4),
        "completion": completion,
    }
