"""`scriptgraph audit`, in words."""

from collections.abc import Iterator, Sequence

from scriptgraph.graph.audit import DONE, Audit
from scriptgraph.graph.queries import Rules
from scriptgraph.graph.schema import GraphFile, clock
from scriptgraph.text.words import printable


def _lines(audit: Audit, rules: Rules) -> Iterator[str]:
    texts = rules.graph.texts
    yield f"{audit.video_id}: {'ok' if audit.ok else 'to review'}" + (f" ({audit.problem})" if audit.problem else "")
    if not any(step.text is not None or step.unsure for step in audit.steps):
        return
    if audit.on_screen:
        yield "  It has no speech. These words were read from its picture."
    ruled_out = rules.ruled_out([step.step for step in audit.steps if step.verdict in DONE])
    for step in sorted(audit.steps, key=lambda step: rules.order.index(step.step)):
        is_missing = step.step in audit.missing
        verdict = "unsure" if step.unsure else step.verdict.replace("unheard", "not heard")
        remarks = [texts[step.step], step.reason and f"({step.reason})"]
        if step.unsure:
            remarks.append(f"({step.chance:.0%} that it was done)")
        if verdict not in DONE and rules.rivals[step.step].any() and not ruled_out[step.step]:
            remarks.append("(one of several ways)")
        elif verdict not in DONE and not is_missing:
            remarks.append("(not needed)")
        yield f"{'!' if is_missing else ' '} {verdict:<9}  {' '.join(filter(None, remarks))}"
        if (words := step.unsure or step).text:
            yield f"{'':15}{'' if words.start is None else clock(words.start) + ' '}“{words.text}”"
        elif words.start is not None and words.end is not None:
            yield f"{'':15}{clock(words.start)} to {clock(words.end)}, in the pictures"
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
