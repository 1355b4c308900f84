from typing import Any

from scriptgraph.evaluation.accuracy import Scores, by_the_list, cases, mean_scores, sampled, score_case
from scriptgraph.params import Params
from scriptgraph.paths import path_set
from scriptgraph.prediction.model_folder import FittedModel, read_model
from scriptgraph.prediction.search import predict
from scriptgraph.progress import log, progress
from scriptgraph.records import PathSet
from scriptgraph.storage.cache import Cache, digest
from scriptgraph.storage.disk import replacing, to_json, write_json, write_text
from scriptgraph.storage.versions import result_key
from scriptgraph.workspace import layout
from scriptgraph.workspace.grounded import read_grounded


def _answer(model: FittedModel, test: PathSet, beams: int) -> list[dict[str, Any]]:
    prefixes = sampled(cases(test.paths), len(test.steps))
    answers = predict(model.scorer(test), prefixes, beams)
    return [{"task": test.task, "prefix": prefix, **answer.record()} for prefix, answer in zip(prefixes, answers)]


def run(params: Params) -> None:
    model = read_model(layout.SCORED_MODEL)
    cache = Cache(layout.CACHE)
    code = result_key("evidence")
    lines: list[str] = []
    scores: dict[str, list[Scores]] = {"all": [], "labelled": [], "narrated": []}
    control: list[Scores] = []
    for task in progress(list(read_grounded()), "evaluating"):
        held_out = [video for video in task.videos if video.held_out]
        if not cases((test := path_set(task.library, held_out)).paths):
            continue
        key = digest(code, model.fingerprint(test), test, params.predict)
        answers = cache.remember(key, list, _answer, model, test, params.predict.beams)
        lines += [to_json(answer) + "\n" for answer in answers]
        by_prefix = {tuple(answer["prefix"]): answer for answer in answers}
        if len(answers) < (every := len(cases(test.paths))):
            log.info("%s: scored on a sample of %d of its %d cases", test.task, len(answers), every)
        for part, kinds in (("all", {True, False}), ("labelled", {True}), ("narrated", {False})):
            for prefix, rests in cases(video.path for video in held_out if video.labelled in kinds).items():
                if prefix in by_prefix:
                    scores[part].append(score_case(by_prefix[prefix]["next"], by_prefix[prefix]["completion"], rests))
                    if part == "narrated":
                        control.append(score_case(*by_the_list(prefix, task.library.order, len(test.steps)), rests))
    means = {part: {"cases": len(rows), **mean_scores(rows)} for part, rows in scores.items()}
    means["narrated_control_list"] = {"cases": len(control), **mean_scores(control)}
    if control:
        gain = means["narrated"]["next_acc1"] - means["narrated_control_list"]["next_acc1"]
        means["narrated"]["next_acc1_gain"] = round(gain, 4)
    with replacing(layout.EVALUATION) as folder:
        write_text(folder / "predictions.jsonl", "".join(lines))
        write_json(folder / "scores.json", means)
