"""`scriptgraph audit`, in words."""

from collections.abc import Iterator, Sequence

from scriptgraph.graphs.audit import Audit, AuditedStep
from scriptgraph.graphs.drawing import printable

_WORDED = {"heard": "heard", "denied": "denied", "unheard": "not heard"}


def _quote(step: AuditedStep) -> str:
    clock = "" if step.start is None else "{}:{:02} ".format(*divmod(int(step.start), 60))
    return f"{clock}“{step.text}”"


def _lines(audit: Audit, texts: Sequence[str]) -> Iterator[str]:
    yield f"{audit.video_id}: {'ok' if audit.ok else 'to review'}" + (f" ({audit.problem})" if audit.problem else "")
    for step in audit.steps:
        excused = step.verdict != "heard" and step.step not in audit.missing
        mark = "!" if step.step in audit.missing else " "
        yield f"{mark} {_WORDED[step.verdict]:<9}  {texts[step.step]}" + (" (not needed)" if excused else "")
        if step.text:
            yield f"{'':15}{_quote(step)}"
    yield from (f"! out of order: “{texts[b]}” was heard before “{texts[a]}”" for a, b in audit.misordered)
    yield from (f"! never combine “{texts[a]}” with “{texts[b]}”; both were heard" for a, b in audit.conflicting)


def in_words(audits: Sequence[Audit], texts: Sequence[str]) -> str:
    parts = ["\n".join(map(printable, _lines(audit, texts))) for audit in audits]
    closing = f"Videos that are ok: {sum(audit.ok for audit in audits)} of {len(audits)}."
    if any(step.verdict == "unheard" for audit in audits for step in audit.steps):
        closing += " A step that is not heard may still be in the video: watch it to be sure."
    return "\n\n".join([*parts, closing])
