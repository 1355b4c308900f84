"""Scoring a path model on held-out paths."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from scriptgraph.evaluation.accuracy import Scores, by_the_list, cases, mean_scores, sampled, score_case
from scriptgraph.prediction.model_folder import FittedModel
from scriptgraph.prediction.search import predict
from scriptgraph.progress import log, progress
from scriptgraph.records import PathSet
from scriptgraph.storage.cache import Cache, digest
from scriptgraph.storage.versions import result_key

Answer = dict[str, Any]
_Scored = tuple[list[Answer], dict[str, list[Scores]]]
_NO_ANSWER = (-1,), ()
_PARTS = ("all", "labelled", "narrated", "narrated_control_list")


def _score_task(model: FittedModel, labelled: PathSet, narrated: PathSet, grounded: PathSet, beams: int) -> _Scored:
    test = replace(labelled, paths=labelled.paths + narrated.paths)
    every = cases(test.paths)
    prefixes = sampled(every, len(test.steps))
    if len(prefixes) < len(every):
        log.info("%s: scored on a sample of %d of its %d cases", test.task, len(prefixes), len(every))
    answers = dict(zip(prefixes, predict(model.scorer(test), prefixes, beams))) if prefixes else {}
    answerable = cases(labelled.paths + grounded.paths)
    scores = defaultdict(list)
    for part, paths in (("all", test.paths), ("labelled", labelled.paths), ("narrated", narrated.paths)):
        for prefix, rests in cases(paths).items():
            if prefix not in answers:
                continue
            answer = (answers[prefix].next, answers[prefix].completion) if prefix in answerable else _NO_ANSWER
            scores[part].append(score_case(*answer, rests))
            if part == "narrated":
                control = by_the_list(prefix, test.linear[0], len(test.steps))
                scores["narrated_control_list"].append(score_case(*control, rests))
    return [{"task": test.task, "prefix": prefix, **answer.record()} for prefix, answer in answers.items()], scores


def score_predictions(
    model: FittedModel,
    labelled: Sequence[PathSet],
    narrated: Sequence[PathSet],
    grounded: Sequence[PathSet],
    beams: int,
    cache: Cache,
) -> tuple[list[Answer], dict[str, Any]]:
    """The model's answer to each case of these test paths, and its mean scores.

    `grounded` has the narrated test paths of those videos that the run could ground. The others' cases count as missed.
    """
    sides = [{task.task: task for task in side} for side in (labelled, narrated, grounded)]
    answers = []
    scores: dict[str, list[Scores]] = {part: [] for part in _PARTS}
    for name, task in progress((sides[0] | sides[1]).items(), "evaluating"):
        given = [side.get(name, replace(task, paths=())) for side in sides]
        key = result_key("path model", "scores", model.fingerprint(task), given, beams)
        own_answers, own_scores = cache.remember(key, _Scored, _score_task, model, *given, beams)  # type: ignore[arg-type]
        answers += own_answers
        for part, rows in own_scores.items():
            scores[part] += rows
    means: dict[str, Any] = {part: {"cases": len(rows), **mean_scores(rows)} for part, rows in scores.items()}
    if scores["narrated"]:
        gain = means["narrated"]["next_acc1"] - means["narrated_control_list"]["next_acc1"]
        means["narrated"]["next_acc1_gain"] = round(gain, 4)
    # Two runs can be compared if this is the same in both.
    means["test_cases"] = digest([(task.task, task.paths) for task in (*labelled, *narrated)])[:8]
    return answers, means
