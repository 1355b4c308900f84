"""Label matching against YouwikiHow's matches of CrossTask labels to wikiHow steps."""

import json
from collections.abc import Sequence
from functools import cache
from random import Random
from typing import Any

import numpy as np

from benchmarks.common import DATA, cached_encoder, show
from benchmarks.regression import choice, logistic
from scriptgraph.networks.heads import Features, Weights, linear
from scriptgraph.params import load_params
from scriptgraph.reader.label_matches import match_labels, pair_features, sure_features
from scriptgraph.records import Library, Step
from scriptgraph.text.instructions import clean


@cache
def matched_tasks() -> list[dict[str, Any]]:
    return [json.loads(line) for line in (DATA / "step_matches.jsonl").read_text().splitlines()]


def _library(task: dict[str, Any]) -> Library:
    return Library(
        task["task"], tuple(Step(clean(text), "article", place) for place, text in enumerate(task["steps"], 1))
    )


@cache
def _features(number: int) -> Features:
    task = matched_tasks()[number]
    return pair_features(task["labels"], _library(task), cached_encoder())


def fit(numbers: Sequence[int]) -> Weights:
    rights = [matched_tasks()[number]["right"] for number in numbers]
    rows = []
    true = []
    for number, right in zip(numbers, rights):
        stacked = np.stack(list(_features(number).values()), axis=-1)
        rows += [stacked[:, label] for label, steps in enumerate(right) if steps]
        true += [np.isin(range(len(stacked)), steps) for steps in right if steps]
    weights = choice(np.concatenate(rows), np.concatenate(true), np.array(list(map(len, true))), 3.0)
    which = dict(zip(_features(numbers[0]), weights.round(3).tolist()))

    scores = [linear(which, _features(number)) for number in numbers]
    best_is_right = [
        best in steps for found, right in zip(scores, rights) for best, steps in zip(found.argmax(axis=0), right)
    ]
    features = [sure_features(found) for found in scores]
    weights = logistic(
        np.concatenate([np.stack(list(one.values()), -1) for one in features]), np.array(best_is_right), 0.1
    )
    return Weights(label_step=which, label_sure=dict(zip(features[0], weights.round(3).tolist())))


def matching(method: str, unread: bool = False) -> dict[str, float]:
    """Each task is matched with weights from the others. `unread` is a control: the steps trade their texts."""
    params = load_params(None, {"labels.method": method})
    answers = []
    for number, task in enumerate(matched_tasks()):
        weights = fit([other for other in range(len(matched_tasks())) if other != number])
        texts = Random(number).sample(task["steps"], len(task["steps"])) if unread else task["steps"]
        matches = match_labels(
            task["labels"], _library(task | {"steps": texts}), cached_encoder(), params.labels, weights
        )
        answers += zip((match.step for match in matches), task["right"])
    kept = [step in right for step, right in answers if step is not None]
    rightly_unmatched = sum(step is None and not right for step, right in answers)
    return {
        "accuracy": (sum(kept) + rightly_unmatched) / len(answers),
        "kept": len(kept),
        "kept_right": sum(kept) / len(kept),
    }


if __name__ == "__main__":
    rows = {
        "paper": matching("paper"),
        "fitted": matching("ordered"),
        "steps shuffled": matching("ordered", unread=True),
    }
    show("Labels, each task left out of fitting", rows)
