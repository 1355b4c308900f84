"""Two matrices for each task: the one that is drawn uses every video, and the one that is scored uses none held out."""

from scriptgraph.params import Params
from scriptgraph.prediction.model_folder import FittedModel, read_model
from scriptgraph.progress import progress
from scriptgraph.records import PathSet
from scriptgraph.storage.versions import result_key
from scriptgraph.workspace import layout
from scriptgraph.workspace.tables import Adjacency, write_table


def run(params: Params) -> None:
    final = read_model(layout.MODEL)
    scored = read_model(layout.SCORED_MODEL)
    settings = params.decode

    def matrix(model: FittedModel, task: PathSet) -> list[list[float]]:
        key = result_key("path model", model.fingerprint(task), task, settings.method, settings.samples, settings.beams)
        return layout.cache.remember(key, list, lambda: model.adjacency(task, settings).tolist())

    training = scored.tasks
    rows = (
        Adjacency(task.task, matrix(final, task), matrix(scored, training[task.task]) if task.task in training else [])
        for task in progress(final.manifest.tasks, "decoding")
    )
    write_table(layout.ADJACENCY, Adjacency, rows)
