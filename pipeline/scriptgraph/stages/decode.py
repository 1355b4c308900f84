"""Two matrices for each task: the one that is drawn uses every video, and the one that is scored uses none held out."""

import json
from functools import partial

from scriptgraph.core.config import DecodeParams, Params
from scriptgraph.core.files import digest, digest_code, to_json
from scriptgraph.core.progress import progress
from scriptgraph.core.records import PathSet
from scriptgraph.embedding.cache import Cache
from scriptgraph.graphs.edges import adjacency
from scriptgraph.models.fitted import Fitted, read_model
from scriptgraph.workspace import layout
from scriptgraph.workspace.grounded import path_set, read_grounded
from scriptgraph.workspace.tables import Adjacency, write_table


def _decode(model: Fitted, task: PathSet, params: DecodeParams) -> str:
    return to_json(adjacency(model.scorer(task), task, params).tolist())


def run(params: Params) -> None:
    scored, cache, code = read_model(layout.MODEL), Cache(layout.CACHE), digest_code("models", "graphs")
    settings = scored.decoding(params.decode)

    def matrix(model: Fitted, task: PathSet) -> list[list[float]]:
        key = digest(code, model.fingerprint(task), task, settings.method, settings.samples, settings.beams)
        return json.loads(cache.remember(key, partial(_decode, model, task, settings)))

    rows = []
    for library, videos in progress(list(read_grounded()), "decoding"):
        if (task := path_set(library, videos)).paths:
            labelled, narrated = (
                path_set(library, (video for video in videos if video.labelled == kind)) for kind in (True, False)
            )
            training = scored.tasks.get(task.task)
            rows.append(
                Adjacency(
                    task.task,
                    matrix(scored.recounted([labelled], [narrated]), task),
                    matrix(scored, training) if training else [],
                )
            )
    write_table(layout.ADJACENCY, Adjacency, rows)
