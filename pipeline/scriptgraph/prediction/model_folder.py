"""A trained model and its folder."""

import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, Field
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs.files import read_json, stored
from scriptgraph.params import DecodeParams, MarkovParams, Recipe
from scriptgraph.prediction.edges import adjacency
from scriptgraph.prediction.markov import Markov, TaskWeights
from scriptgraph.prediction.scorers import PathModel, Scorer
from scriptgraph.prediction.search import without_conflicts
from scriptgraph.records import PathSet, Route
from scriptgraph.storage.cache import digest
from scriptgraph.storage.disk import write_json, write_text
from scriptgraph.storage.outputs import Outputs, names_below

MANIFEST = "model.json"
NETWORK = "network"
_COUNTS = "counts.safetensors"
_CARD = "README.md"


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


@contextmanager
def _reading(path: Path) -> Iterator[Path]:
    try:
        yield path
    except (OSError, SafetensorError) as error:
        raise ScriptgraphError(f"{path} is damaged ({error}). Restore it with `dvc pull`, or fit again.") from None


@dataclass
class FittedModel:
    folder: Path
    manifest: Manifest
    markov: Markov

    @cached_property
    def tasks(self) -> dict[str, PathSet]:
        return {task.task: task for task in self.manifest.tasks}

    @cached_property
    def bart(self) -> PathModel | None:
        if not self.manifest.recipe:
            return None
        from scriptgraph.prediction.bart.network import Network
        from scriptgraph.prediction.bart.scorer import Bart

        with _reading(self.folder / NETWORK) as folder:
            network = Network(folder, self.manifest.recipe)
        network.freeze(network.bart.model)
        return Bart(network)

    def scorer(self, library: PathSet) -> Scorer:
        weight = self.manifest.bart_weight
        network = self.bart.scorer(library) if self.bart else None
        scorer = network if network and weight == 1 else self.markov.scorer(library, network, weight)
        return without_conflicts(scorer, library)

    def adjacency(self, task: PathSet, params: DecodeParams) -> np.ndarray:
        """Graphs rest on the videos, so the list has no say. The paper's model is decoded the paper's way."""
        if self.manifest.model == "bart-paper":
            params = params.model_copy(update={"method": "beam"})
        return adjacency(self.scorer(replace(task, linear=())), task, params)

    def fingerprint(self, library: PathSet) -> str:
        """Changes when the answers for this task might. Without a network, only labelled tasks bear on others."""
        arrays = [part.tobytes().hex() for part in self.markov.tasks.get((library.task, library.steps), ())]
        network = self.manifest.recipe and self.manifest.training
        return digest(library.steps, library.conflicts, arrays, self.markov.list_weights, network)

    def library_for(
        self, where: object, task: str, steps: tuple[str, ...] | None, linear: tuple[Route, ...] = ()
    ) -> PathSet:
        """The task that a query is about: a known one, unless it gives other `steps`. Messages name it by `where`."""
        known = self.tasks.get(task)
        if known and steps in (None, known.steps):
            return known
        if not steps:
            raise ScriptgraphError(
                f"{where}: the model has not seen the task {task!r}. Check the name, or give its `steps`."
            )
        return PathSet(task, steps, linear=linear)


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
        f"{number}/{name}": part
        for number, task in enumerate(manifest.tasks)
        if (counts := markov.tasks.get((task.task, task.steps)))
        for name, part in counts._asdict().items()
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
    with _reading(folder / _COUNTS) as path:
        arrays = load_file(path)
    counts = {
        (task.task, task.steps): TaskWeights(*(arrays[f"{number}/{name}"] for name in TaskWeights._fields))
        for number, task in enumerate(manifest.tasks)
        if f"{number}/weights" in arrays
    }
    return FittedModel(folder.resolve(), manifest, Markov(counts, manifest.list_weights))
