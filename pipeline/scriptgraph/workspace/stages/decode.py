"""Two matrices for each task: the one that is drawn uses every video, and the one that is scored uses none held out."""

from scriptgraph.files.cache import Cache, digest, digest_code
from scriptgraph.params import Params
from scriptgraph.prediction.fitted import FittedModel, read_model
from scriptgraph.progress import progress
from scriptgraph.records import PathSet
from scriptgraph.workspace import layout
from scriptgraph.workspace.tables import Adjacency, write_table


def run(params: Params) -> None:
    final, scored = read_model(layout.MODEL), read_model(layout.SCORED_MODEL)
    cache, code, settings = Cache(layout.CACHE), digest_code(__name__), params.decode

    def matrix(model: FittedModel, task: PathSet) -> list[list[float]]:
        key = digest(code, model.fingerprint(task), task, settings.method, settings.samples, settings.beams)
        return cache.remember(key, list, lambda: model.adjacency(task, settings).tolist())

    training = scored.tasks
    rows = (
        Adjacency(task.task, matrix(final, task), matrix(scored, training[task.task]) if task.task in training else [])
        for task in progress(final.manifest.tasks, "decoding")
    )
    write_table(layout.ADJACENCY, Adjacency, list(rows))
