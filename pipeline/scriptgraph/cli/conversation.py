"""`scriptgraph next`, `match` and `follow`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from scriptgraph.api.graphs import Graph, load_graph, load_model
from scriptgraph.errors import PassingFault, ScriptgraphError
from scriptgraph.graph.schema import GraphFile
from scriptgraph.inputs.files import read_json_lines
from scriptgraph.inputs.pathsets import StepTexts, read_procedure
from scriptgraph.params import Params, validated
from scriptgraph.reader.interface import Situation
from scriptgraph.reader.listener import reader_of_remarks
from scriptgraph.reader.remarks import steps_done
from scriptgraph.text.words import printable
from scriptgraph.tracker import replies
from scriptgraph.tracker.tracker import MAX_REMARK, Heard, Tracker


class _Question(BaseModel):
    steps: StepTexts
    said: str = Field(max_length=MAX_REMARK)


def match(questions: Path, params: Params) -> Iterator[dict[str, object]]:
    reader = reader_of_remarks(params)
    for question in [validated(_Question, record, where) for where, record in read_json_lines(questions)]:
        done, unsure = steps_done(reader.understand(question.said, "", question.steps, Situation()))
        yield {"done": done, "unsure": unsure}


def react(tracker: Tracker, line: str) -> Heard:
    """To a remark, a step's id or `undo`. What cannot be done is a reply, so that a conversation goes on."""
    try:
        if line.lower() == "undo":
            return tracker.undo()
        return tracker.mark(int(line)) if line.isdecimal() and len(line) < 9 else tracker.hear(line)
    except PassingFault:
        raise
    except ScriptgraphError as error:
        return Heard(reply=str(error))


def as_record(heard: Heard, tracker: Tracker) -> dict[str, Any]:
    changed = {
        kind: [step.id for step in getattr(heard, kind)] for kind in ("done", "undone", "skipped", "unsure", "chosen")
    }
    now = {"next": [step.id for step in tracker.next_steps()], "finished": tracker.finished, "missed": tracker.missed()}
    return (
        changed
        | now
        | {"reply": heard.reply, "clip": heard.clip and asdict(heard.clip), "warnings": tracker.warnings()}
    )


def follow_as_records(graph: Graph, lines: Iterable[str]) -> Iterator[dict[str, Any]]:
    """Each line gets a record, an empty one too, so that a program never waits in vain."""
    tracker = graph.track()
    return (as_record(react(tracker, line.strip()), tracker) for line in lines)


def _advice(graph: GraphFile, tracker: Tracker) -> Iterator[str]:
    yield replies.missed(graph, tracker.missed())
    yield from (f"Warning: {warning}" for warning in tracker.warnings())
    yield replies.coming(graph, [step.id for step in tracker.next_steps()])
    if (left := tracker.time_left()).seconds:
        yield str(left)


def follow(file: GraphFile, lines: Iterable[str], say: Callable[[str], object], params: Params) -> None:
    tracker = Graph(file, params).track()
    say(f"{file.task}. Say what you have done or ask a question, or type `undo` or `quit`.")
    say("\n".join(map(printable, filter(None, _advice(file, tracker)))))
    for line in filter(None, map(str.strip, lines)):
        if line.lower() == "quit":
            return
        heard = react(tracker, line)
        changes = {"Done": heard.done, "Taken back": heard.undone, "Skipped": heard.skipped, "Going by": heard.chosen}
        told = [f"{label}: {step.text}" for label, steps in changes.items() for step in steps]
        advice = () if heard.unsure or (heard.question and not told) else _advice(file, tracker)
        say("\n".join(map(printable, filter(None, dict.fromkeys([*told, heard.reply, *advice])))))


def next_steps(source: Path, said: Sequence[str | int], task: str | None, steps: Path | None) -> dict[str, object]:
    if not source.is_dir():
        graph = load_graph(source)
        following = graph.next_steps(said)
        completion = graph.complete(said)
    elif task is None:
        raise ScriptgraphError(f"{source} is a model, which knows several tasks. Name one with --task.")
    else:
        model = load_model(source)
        texts = read_procedure(steps, task).steps if steps else None
        following = model.next_steps(task, said, steps=texts)
        completion = model.complete(task, said, steps=texts)
    return {
        "next": [asdict(step) | {"probability": round(step.probability, 4)} for step in following],
        "finished": round(max(0, 1 - sum(step.probability for step in following)), 4),
        "completion": completion,
    }
