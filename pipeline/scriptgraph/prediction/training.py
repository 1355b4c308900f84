"""From path sets to a model folder: pretraining on narrated paths, then fine-tuning on labelled ones."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from more_itertools import unique_everseen

from scriptgraph.inputs.files import read_json
from scriptgraph.params import Params, Recipe, TrainParams
from scriptgraph.prediction.edges import adjacency
from scriptgraph.prediction.markov import NO_CACHE, fit_markov
from scriptgraph.prediction.model_folder import NETWORK, FittedModel, Manifest, model_outputs, write_model
from scriptgraph.prediction.scorers import PathModel, best_mixture, choices, mean_loss
from scriptgraph.prediction.search import without_conflicts
from scriptgraph.progress import log
from scriptgraph.records import PathSet
from scriptgraph.storage.cache import Cache, digest
from scriptgraph.storage.disk import remove, replacing, write_json
from scriptgraph.storage.hub import fetch
from scriptgraph.storage.outputs import Outputs
from scriptgraph.storage.versions import result_key

_RECORD = "pretraining.json"
UNFITTED_WEIGHT = 0.3  # of BART, where there are too few paths to set any aside


def _set_aside(tasks: Sequence[PathSet], share: float, seed: int) -> tuple[list[PathSet], list[PathSet]]:
    training = []
    validation = []
    for task in tasks:
        paths = Random(f"{seed} {task.task}").sample(task.paths, len(task.paths))
        count = int(share * len(paths))
        training.append(replace(task, paths=tuple(paths[count:])))
        validation.append(replace(task, paths=tuple(paths[:count])))
    return [task for task in training if task.paths], [task for task in validation if task.paths]


def _train(
    start: Path, tasks: Sequence[PathSet], recipe: Recipe, epochs: int, seed: int, checkpoint: Path, out: Path
) -> tuple[PathModel, list[dict[str, Any]]]:
    """Train the network in `start`, and save it below `out`. Returns it, and the losses of each epoch."""
    from scriptgraph.prediction.bart.epochs import train
    from scriptgraph.prediction.bart.network import Network
    from scriptgraph.prediction.bart.scorer import Bart, cut_to_fit

    for stale in set(checkpoint.parent.glob(f"{checkpoint.name.split('-')[0]}-*.safetensors")) - {checkpoint}:
        remove(stale)
    network = Network(start, recipe)
    training, validation = _set_aside([cut_to_fit(network, task)[0] for task in tasks], recipe.validation_share, seed)
    history = train(network, training, validation, epochs, seed, checkpoint)
    network.save(out / NETWORK)
    return Bart(network), history


def pretrain(narrated: Sequence[PathSet], params: TrainParams, out: Path, checkpoints: Path) -> None:
    """Write where fine-tuning starts. That holds a network only if there was something to train it on."""
    recipe = params.recipe
    tasks = [task for task in narrated if task.paths]
    base = fetch(recipe.checkpoint, recipe.revision) if recipe else None
    key = result_key("path model", recipe and tasks, recipe, params.seed, base and base.revision)
    if (out / _RECORD).exists() and read_json(out / _RECORD)["training"] == key:
        return
    checkpoint = checkpoints / f"pretrain-{key}.safetensors"
    history: list[dict[str, Any]] = []
    with replacing(out) as partial:
        if recipe and base and tasks and recipe.pretrain_epochs:
            log.info("Pretraining on %d narrated paths", sum(len(task.paths) for task in tasks))
            _, history = _train(base.folder, tasks, recipe, recipe.pretrain_epochs, params.seed, checkpoint, partial)
        revision = base.revision if base else ""
        write_json(partial / _RECORD, {"format": 1, "training": key, "revision": revision, "history": history})
    remove(checkpoint)


def joined(labelled: Sequence[PathSet], narrated: Sequence[PathSet]) -> list[PathSet]:
    """One record a task. Narrated paths over other steps than the labelled ones serve for pretraining alone."""
    tasks = {task.task: task for task in labelled}
    for task in narrated:
        known = tasks.get(task.task) or replace(task, paths=())
        if known.steps == task.steps:
            tasks[task.task] = replace(known, paths=known.paths + task.paths)
    return list(tasks.values())


def markov_adjacency(labelled: PathSet, narrated: PathSet, params: Params) -> np.ndarray:
    """One task's matrix, as a fitted `markov` would give it."""
    task = replace(labelled, linear=())
    scorer = fit_markov([task], [narrated], params.train.markov).scorer(task)
    return adjacency(without_conflicts(scorer, task), joined([task], [narrated])[0], params.decode)


def finetune(
    labelled: Sequence[PathSet],
    narrated: Sequence[PathSet],
    params: TrainParams,
    pretrained: Path,
    out: Outputs,
    checkpoints: Path,
    cache: Cache = NO_CACHE,
) -> Manifest:
    """Write the whole model.

    Args:
        labelled: The paths of labelled videos, by task.
        narrated: Those that were heard.
        params: Which model, and how it is trained.
        pretrained: The folder that `pretrain` wrote.
        out: The model's folder.
        checkpoints: Where an unfinished run is kept.
        cache: Keeps `markov`'s fit of each task.
    """
    begun = read_json(pretrained / _RECORD)
    # A task that has narrated paths only is trained on again, or fine-tuning would forget it.
    tasks = list(unique_everseen((task for task in (*labelled, *narrated) if task.paths), lambda task: task.task))
    recipe = params.recipe if tasks else None
    key = digest(labelled, narrated, params.markov, begun["training"])
    checkpoint = checkpoints / f"finetune-{key}.safetensors"
    markov = fit_markov(labelled, narrated, params.markov, cache)
    scores = {"training_loss_of_markov": mean_loss(choices(markov, tasks))} if tasks else {}
    weight = 0.0
    history = [{"stage": "pretrain", **row} for row in begun["history"]]
    with out.publishing(alone=True) as partial:
        if recipe:
            log.info("Fine-tuning on %d paths", sum(len(task.paths) for task in tasks))
            start = pretrained / NETWORK if begun["history"] else fetch(recipe.checkpoint, recipe.revision).folder
            bart, losses = _train(start, tasks, recipe, recipe.epochs, params.seed, checkpoint, partial)
            history += [{"stage": "finetune", **row} for row in losses]
            training, validation = _set_aside(tasks, recipe.validation_share, params.seed)
            weight = UNFITTED_WEIGHT if recipe.mix else 1.0
            if validation:
                of_bart = choices(bart, validation)
                of_markov = choices(fit_markov(training, [], params.markov), validation)
                scores["validation_loss_of_bart"] = mean_loss(of_bart)
                scores["validation_loss_of_markov"] = mean_loss(of_markov)
                if recipe.mix:
                    scores["validation_loss_of_the_mixture"], weight = best_mixture(of_bart, of_markov)
        else:
            loss = round(scores.get("training_loss_of_markov", 0.0), 5)
            history.append({"stage": "markov", "epoch": 1, "loss": loss})
        manifest = Manifest(
            format=1,
            model=params.model,
            seed=params.seed,
            markov=params.markov,
            recipe=recipe,
            revision=begun["revision"],
            training=key,
            bart_weight=weight,
            scores={name: round(value, 4) for name, value in scores.items()},
            history=history,
            tasks=joined(labelled, narrated),
        )
        write_model(partial, manifest, markov)
    remove(checkpoint)
    return manifest


def with_new_counts(
    model: FittedModel,
    labelled: Sequence[PathSet],
    narrated: Sequence[PathSet],
    out: Outputs,
    cache: Cache,
) -> None:
    """Write the same network, with `markov` fitted on these paths."""
    with out.publishing(alone=True) as partial:
        if model.manifest.recipe:
            shutil.copytree(model.folder / NETWORK, partial / NETWORK, copy_function=shutil.copyfile)
        manifest = model.manifest.model_copy(update={"tasks": joined(labelled, narrated)})
        write_model(partial, manifest, fit_markov(labelled, narrated, manifest.markov, cache))


def fit(labelled: Sequence[PathSet], narrated: Sequence[PathSet], params: TrainParams, out: Path) -> Manifest:
    """Both stages. Unfinished work waits beside `out`, for a later run with the same data and settings."""
    work = out.resolve().with_name(f".{out.resolve().name}.training")
    pretrain(narrated, params, work / "pretrained", work)
    manifest = finetune(labelled, narrated, params, work / "pretrained", model_outputs(out), work)
    remove(work)
    return manifest
