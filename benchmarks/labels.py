"""Label matching against YouwikiHow's matches of CrossTask labels to wikiHow steps."""

import json
from collections.abc import Mapping
from typing import Any

from benchmarks.common import DATA, WORK, show
from scriptgraph.core.config import load_params
from scriptgraph.core.records import Library, Step
from scriptgraph.embedding.cache import Cache
from scriptgraph.embedding.encoder import Encoder
from scriptgraph.grounding.labels import match_labels
from scriptgraph.library.cleaning import clean
from scriptgraph.library.simplifying import simplify


def matched_tasks() -> list[dict[str, Any]]:
    return [json.loads(line) for line in (DATA / "step_matches.jsonl").read_text().splitlines()]


def matching(method: str, rewrites: Mapping[str, str]) -> dict[str, float]:
    params = load_params(None, {"labels.method": method})
    embed, answers = Encoder(params.encoder, Cache(WORK / "cache")), []
    for task in matched_tasks():
        steps = (
            Step(rewrites.get(text, text), "article", place) for place, text in enumerate(map(clean, task["steps"]), 1)
        )
        matches = match_labels(task["task"], task["labels"], Library(task["task"], tuple(steps)), embed, params.labels)
        answers += zip((match.step for match in matches), task["right"])
    kept = [step in right for step, right in answers if step is not None]
    rightly_unmatched = sum(step is None and not right for step, right in answers)
    return {
        "accuracy": (sum(kept) + rightly_unmatched) / len(answers),
        "kept": len(kept),
        "kept_right": sum(kept) / len(kept),
    }


def accuracy() -> None:
    steps = [clean(step) for task in matched_tasks() for step in task["steps"]]
    rewrites = simplify(steps, load_params().library.simplifier)
    rows = {
        method + note: matching(method, used)
        for method in ("paper", "ordered")
        for note, used in (("", {}), (", simplified", rewrites))
    }
    show(f"Labels ({len(rewrites)} of {len(steps)} steps have an accepted rewrite)", rows)
