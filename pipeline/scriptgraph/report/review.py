"""Plain text to check before the long stages run. Corrections go in overrides.yaml."""

from collections.abc import Mapping, Sequence

from scriptgraph.core.records import Library
from scriptgraph.grounding.labels import Match
from scriptgraph.library.articles import Candidate
from scriptgraph.sources.labelled import label_key


def review_library(library: Library, candidates: Sequence[Candidate], rewrites: Mapping[str, str], problem: str) -> str:
    lines = [f"== {library.task}", *([f"  problem: {problem}"] if problem else [])]
    for candidate in candidates:
        verdict = f"dropped: {candidate.dropped}" if candidate.dropped else "kept"
        lines.append(f"  article {candidate.title} ({candidate.similarity:.2f}), {verdict}")
    for number, step in enumerate(library.steps):
        lines.append(f"  {number:>3} {step.text}" + (f"  [{step.article}, line {step.place}]" if step.article else ""))
        lines += [
            f"        {'rewritten from' if wording in rewrites else 'merged with'}: {wording}"
            for wording in step.wordings
        ]
    lines += [f"  method: {' '.join(map(str, method))}" for method in library.methods]
    if library.conflicts:
        lines.append(f"  never together: {' '.join(f'{a}+{b}' for a, b in library.conflicts)}")
    return "\n".join([*lines, *(f"  note: {note}" for note in library.notes), ""])


def review_labels(library: Library, matches: Sequence[Match], own_words: Mapping[str, str]) -> str:
    lines = [f"== {library.task}"]
    for match in matches:
        if match.step is not None:
            lines.append(f"  {match.label} -> {library.texts[match.step]} ({match.score:.2f})")
            continue
        own = own_words.get(label_key(match.label))
        fate = "dropped" if own is None else "its own words" if own == match.label else own
        nearest = "" if match.nearest is None else f"; nearest: {library.texts[match.nearest]} ({match.score:.2f})"
        lines.append(f"  {match.label} -> {fate}{nearest}")
    return "\n".join([*lines, ""])
