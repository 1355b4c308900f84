"""Plain text to check before the long stages run. Corrections go in overrides.yaml."""

from collections.abc import Mapping, Sequence
from operator import attrgetter

from scriptgraph.records import LabelUse, Library
from scriptgraph.steps.article_choice import Candidate
from scriptgraph.steps.findings import Discovery


def review_library(library: Library, candidates: Sequence[Candidate], rewrites: Mapping[str, str], problem: str) -> str:
    lines = [f"== {library.task}", *([f"  problem: {problem}"] if problem else [])]
    for candidate in candidates:
        verdict = f"dropped: {candidate.dropped}" if candidate.dropped else "kept"
        lines.append(f"  article {candidate.title} ({candidate.similarity:.2f}), {verdict}")
    for number, step in enumerate(library.steps):
        lines.append(f"  {number:>3} {step.text}" + (f"  [{step.article}, line {step.place}]" if step.article else ""))
        for wording in step.wordings:
            lines.append(f"        {'rewritten from' if wording in rewrites else 'also'}: {wording}")
    lines += [f"  method: {' '.join(map(str, method))}" for method in library.methods]
    lines += [f"  dropped: {line.text} ({line.dropped})" for line in library.lines if line.dropped]
    if library.conflicts:
        lines.append(f"  never together: {' '.join(f'{a}+{b}' for a, b in library.conflicts)}")
    return "\n".join([*lines, *(f"  note: {note}" for note in library.notes), ""])


def review_labels(library: Library, uses: Sequence[LabelUse]) -> str:
    lines = [f"== {library.task}"]
    for use in uses:
        fate = "dropped" if use.step is None else f"step {use.step}, {library.texts[use.step]}"
        lines.append(f"  {use.label} -> {fate}" + (f"; {use.remark}" if use.remark else ""))
    return "\n".join([*lines, ""])


def review_discovery(task: str, discovery: Discovery) -> str:
    lines = [f"  problem: {discovery.problem}"] if discovery.problem else []
    for kind, steps in (("discovered", discovery.steps), ("not in the article", discovery.lacking)):
        for step in sorted(steps, key=attrgetter("position")):
            lines.append(f"  {kind}: {step.text} (named in {step.videos} videos)")
    lines += [f"  advice: {one.text} (in {one.videos} videos)" for one in discovery.advice]
    return "\n".join([f"== {task}", *lines, ""]) if lines else ""
