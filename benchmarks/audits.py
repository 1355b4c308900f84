"""Audits of synthetic trainees. Arguments choose among `faults`, on ten short procedures, and `saw`.

Nothing was fitted to either. A trainee of `faults` reports each step in one sentence, and gets one step wrong.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.common import DATA, json_lines, show
from scriptgraph import induce

_SECONDS_A_STEP = 10


def _trainees(steps: list[dict[str, Any]]) -> Iterator[tuple[str, int | None, list[str]]]:
    """Each with its kind, the step that it gets wrong, and its sentences."""
    for wording, name in enumerate(("in the steps' words", "in their own words")):
        yield f"faultless, {name}", None, [step["true"][wording] for step in steps]
    right = [step["true"][0] for step in steps]
    for at, step in enumerate(steps):
        others = right[:at] + right[at + 1 :]
        yield "a step left out", at, others
        yield "a near miss for a step", at, [*right[:at], step["near"][at % 2][1], *right[at + 1 :]]
        if at < len(steps) - 2:
            yield "a step done last", at, [*others, right[at]]


def faults() -> dict[str, dict[str, float]]:
    rows = defaultdict(list)
    for procedure in json_lines("near_misses.jsonl"):
        graph = induce(procedure["task"], [], [step["text"] for step in procedure["steps"]])
        trainees = list(_trainees(procedure["steps"]))
        with TemporaryDirectory() as folder:
            for number, (*_, sentences) in enumerate(trainees):
                starts = (divmod(at * _SECONDS_A_STEP, 60) for at in range(len(sentences)))
                cues = (
                    f"{m:02}:{s:02}.000 --> {m:02}:{s + 4:02}.000\n{text}" for (m, s), text in zip(starts, sentences)
                )
                Path(folder, f"{number}.vtt").write_text("\n\n".join(["WEBVTT", *cues]))
            for audit in graph.audit(folder):
                kind, wrong, _ = trainees[int(audit.video_id)]
                findings = [*((step,) for step in audit.missing), *audit.misordered]
                named = sum(wrong in finding for finding in findings)
                rows[kind].append(
                    {"ok": audit.ok, "names the step": named > 0, "other findings": len(findings) - named}
                )
    return {
        kind: {"trainees": len(own), **{key: fmean(row[key] for row in own) for key in own[0]}}
        for kind, own in rows.items()
    }


def saw() -> dict[str, dict[str, object]]:
    folder = DATA / "table-saw"
    graph = induce("Change the Table Saw Blade", folder / "experts", folder / "procedure.md")
    return {
        audit.video_id: {
            "ok": audit.ok,
            "heard": sum(step.verdict == "heard" for step in audit.steps),
            "unsure": sum(bool(step.unsure) for step in audit.steps),
            "denied": sum(step.verdict == "denied" for step in audit.steps),
            "missing": audit.missing,
            "misordered": audit.misordered,
        }
        for audit in graph.audit(folder / "trainees")
    }


if __name__ == "__main__":
    parts = {"faults": faults, "saw": saw}
    for part in sys.argv[1:] or parts:
        show(part, parts[part]())
