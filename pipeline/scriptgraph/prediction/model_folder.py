"""A trained model and its folder."""

import shutil
from collections.abc import Collection
from contextlib import suppress
from dataclasses import astuple, dataclass, fields, replace
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, Field
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs.files import read_json, stored
from scriptgraph.inputs.pathsets import check_ids
from scriptgraph.params import DecodeParams, MarkovParams, Recipe
from scriptgraph.prediction.edges import adjacency
from scriptgraph.prediction.markov import Markov, TaskWeights
from scriptgraph.prediction.scorers import PathModel, Scorer
from scriptgraph.prediction.search import without_conflicts
from scriptgraph.records import PathSet, Query
from scriptgraph.storage.cache import digest
from scriptgraph.storage.disk import write_json, write_text
from scriptgraph.storage.outputs import Outputs, names_below

MANIFEST = "model.json"
NETWORK = "network"
_COUNTS = "counts.safetensors"
_CARD = "README.md"
_REMEDY = "Restore it with `dvc pull`, or fit again."


class Manifest(BaseModel):
    format: Literal[1]
    model: str
    seed: int
    markov: MarkovParams
    recipe: Recipe | None
    revision: str  # of the checkpoint that training began from
    training: str  # a digest of the data, settings and version
    bart_weight: float
    scores: dict[str, float]
    history: list[dict[str, Any]]
    tasks: list[PathSet]
    list_weights: tuple[float, ...] = Field(default=(), alias="straying")


@cache
def _load_bart(folder: Path, recipe: str, training: str) -> PathModel:
    """The digest of its `training` tells a network from an earlier one in the same folder."""
    from scriptgraph.prediction.bart.network import Network
    from scriptgraph.prediction.bart.scorer import Bart

    try:
        network = Network(folder, Recipe.model_validate_json(recipe))
    except (OSError, SafetensorError) as error:
        raise ScriptgraphError(f"{folder} is damaged ({error}). {_REMEDY}") from None
    network.freeze(network.bart.model)
    return Bart(network)


@dataclass(frozen=True, slots=True)
class FittedModel:
    folder: Path
    manifest: Manifest
    markov: Markov

    @property
    def tasks(self) -> dict[str, PathSet]:
        return {task.task: task for task in self.manifest.tasks}

    @property
    def bart(self) -> PathModel | None:
        recipe = self.manifest.recipe
        return _load_bart(self.folder / NETWORK, recipe.model_dump_json(), self.manifest.training) if recipe else None

    def scorer(self, library: PathSet) -> Scorer:
        weight = self.manifest.bart_weight
        network = self.bart.scorer(library) if self.bart else None
        scorer = network if network and weight == 1 else self.markov.scorer(library, network, weight)
        return without_conflicts(scorer, len(library.steps), library.conflicts)

    def adjacency(self, task: PathSet, params: DecodeParams) -> np.ndarray:
        """Graphs rest on the videos, so the list has no say. The paper's model is decoded the paper's way."""
        if self.manifest.model == "bart-paper":
            params = params.model_copy(update={"method": "beam"})
        return adjacency(self.scorer(replace(task, linear=())), task, params)

    def fingerprint(self, library: PathSet) -> str:
        """Changes when the answers for this task might. Without a network, only labelled tasks bear on others."""
        counts = self.markov.tasks.get((library.task, library.steps))
        arrays = [part.tobytes().hex() for part in astuple(counts)] if counts else []
        network = self.manifest.recipe and self.manifest.training
        return digest(library.steps, library.conflicts, arrays, self.markov.list_weights, network)

    def library_for(self, query: Query, where: str) -> PathSet:
        """The task that a query is about, with its ids checked. Messages name the query by `where`."""
        known = self.tasks.get(query.task)
        if query.steps is not None and not (known and known.steps == query.steps):
            known = PathSet(query.task, query.steps, linear=query.linear)
        if not known:
            raise ScriptgraphError(
                f"{where}: the model has not seen the task {query.task!r}. Check the name, or give its `steps`."
            )
        check_ids(chain(query.prefix, *query.linear), len(known.steps), where)
        return known


def _card(manifest: Manifest) -> str:
    start = f"`{manifest.recipe.checkpoint}` at {manifest.revision}" if manifest.recipe else "no pretrained network"
    scores = "".join(f"- {name.replace('_', ' ').capitalize()}: {value}\n" for name, value in manifest.scores.items())
    return f"""\
# scriptgraph path model: {manifest.model}

Format {manifest.format}; seed {manifest.seed}; from {start}. `{MANIFEST}` has the details.

- Tasks: {len(manifest.tasks)}
- Paths: {sum(len(task.paths) for task in manifest.tasks)}
- Weight of BART against `markov`: {manifest.bart_weight}
{scores}
Losses are in nats for each distinct prefix. Use it with `scriptgraph predict` or `graph`.
"""


def model_outputs(folder: Path, kept: Path | None = None) -> Outputs:
    """A model that has no ledger is known by its manifest. Its card counts as written only if it is unchanged."""
    outputs = Outputs(folder, kept=kept)
    if not outputs.written:
        with suppress(ScriptgraphError, OSError):
            manifest = read_model(folder).manifest
            outputs.adopt([MANIFEST, _COUNTS, *(f"{NETWORK}/{name}" for name in names_below(folder / NETWORK))])
            if (folder / _CARD).read_text(encoding="utf-8") == _card(manifest):
                outputs.adopt([_CARD])
    return outputs


def check_destination(folder: Path, inputs: Collection[Path]) -> None:
    """Refuse, before training, a folder in which the model would overwrite `inputs` or the user's own files."""
    outputs = model_outputs(folder)
    outputs.check([MANIFEST, _COUNTS, _CARD, *outputs.written], inputs)


def write_model(folder: Path, manifest: Manifest, markov: Markov) -> None:
    """Everything but the network, which training writes."""
    arrays = {
        f"{number}/{part.name}": getattr(counts, part.name)
        for number, task in enumerate(manifest.tasks)
        if (counts := markov.tasks.get((task.task, task.steps)))
        for part in fields(counts)
    }
    save_file(arrays, folder / _COUNTS)
    write_text(folder / _CARD, _card(manifest))
    write_json(folder / MANIFEST, manifest.model_copy(update={"list_weights": markov.list_weights}))
    for weights in folder.rglob("*.safetensors"):
        shutil.copymode(folder / MANIFEST, weights)  # safetensors makes them private to their owner


def read_model(folder: Path) -> FittedModel:
    file = folder / MANIFEST
    if not file.is_file():
        raise ScriptgraphError(
            f"{folder}: not a model folder, for it has no {MANIFEST}. Make one with `scriptgraph fit`."
        )
    manifest = stored(Manifest, "model", read_json(file), file)
    try:
        arrays = load_file(folder / _COUNTS)
    except (OSError, SafetensorError) as error:
        raise ScriptgraphError(f"{folder / _COUNTS} is damaged ({error}). {_REMEDY}") from None
    counts = {
        (task.task, task.steps): TaskWeights(*(arrays[f"{number}/{part.name}"] for part in fields(TaskWeights)))
        for number, task in enumerate(manifest.tasks)
        if f"{number}/weights" in arrays
    }
    return FittedModel(folder.resolve(), manifest, Markov(counts, manifest.list_weights))
