"""`scriptgraph audit`, in words."""

from collections.abc import Iterator, Sequence

from scriptgraph.graph.audit import Audit, AuditedStep
from scriptgraph.graph.queries import Rules
from scriptgraph.graph.schema import GraphFile, clock
from scriptgraph.procedure.tree import groups, leaves
from scriptgraph.text.words import printable

_WORDED = {"heard": "heard", "denied": "denied", "unheard": "not heard"}


def _quote(step: AuditedStep) -> str:
    when = "" if step.start is None else f"{clock(step.start)} "
    return f"{when}“{step.text}”"


def _in_an_open_choice(step: int, heard: Sequence[int], rules: Rules) -> bool:
    choices = (leaves(part) for part in groups(rules.plan) if part.kind == "one_of")
    return any(step in steps and not set(steps) & set(heard) for steps in choices)


def _lines(audit: Audit, rules: Rules) -> Iterator[str]:
    texts = [step.text for step in rules.graph.steps]
    by_id = {step.step: step for step in audit.steps}
    yield f"{audit.video_id}: {'ok' if audit.ok else 'to review'}" + (f" ({audit.problem})" if audit.problem else "")
    if all(step.verdict == "unheard" for step in audit.steps):
        return
    if audit.on_screen:
        yield "  It has no speech. These words were read from its picture."
    heard = [step.step for step in audit.steps if step.verdict == "heard"]
    for step in (by_id[number] for number in rules.graph.likeliest_order or rules.order if number in by_id):
        mark = " "
        remark = "" if step.verdict == "heard" else " (not needed)"
        if step.step in audit.missing:
            mark = "!"
            remark = ""
        if step.verdict != "heard" and _in_an_open_choice(step.step, heard, rules):
            remark = " (one of several ways, none of which was heard)"
        yield f"{mark} {_WORDED[step.verdict]:<9}  {texts[step.step]}{remark}"
        if step.text:
            yield f"{'':15}{_quote(step)}"
    yield from (f"! out of order: “{texts[b]}” was heard before “{texts[a]}”" for a, b in audit.misordered)
    yield from (f"! never combine “{texts[a]}” with “{texts[b]}”; both were heard" for a, b in audit.conflicting)


def in_words(audits: Sequence[Audit], graph: GraphFile) -> str:
    rules = Rules(graph)
    parts = ["\n".join(map(printable, _lines(audit, rules))) for audit in audits]
    closing = [f"Videos that are ok: {sum(audit.ok for audit in audits)} of {len(audits)}."]
    closing.append("Steps are sometimes missed or misheard, so read the quotes, and watch the video to be sure.")
    if not graph.requires:
        closing.append("The graph has no step that must come before another, so no order was checked.")
    return "\n\n".join([*parts, "\n".join(closing)])
