import csv
import io

from scriptgraph.params import Params
from scriptgraph.prediction.model_folder import read_model
from scriptgraph.prediction.training import finetune, training_key
from scriptgraph.storage.cache import Cache
from scriptgraph.storage.disk import write_text
from scriptgraph.workspace import layout
from scriptgraph.workspace.grounded import read_path_sets


def run(params: Params) -> None:
    labelled = read_path_sets("train", "labelled")
    narrated = read_path_sets("train", "narrated")
    # DVC removes the model first, except in a workspace of format 1, where held-out videos rerun this stage too.
    manifest = read_model(layout.SCORED_MODEL).manifest if layout.SCORED_MODEL.exists() else None
    if not manifest or manifest.training != training_key(labelled, narrated, params.train, layout.PRETRAINED):
        manifest = finetune(
            labelled,
            narrated,
            params.train,
            layout.PRETRAINED,
            layout.SCORED_MODEL,
            layout.CHECKPOINTS,
            Cache(layout.CACHE),
        )
    losses = csv.DictWriter(
        table := io.StringIO(),
        ("stage", "epoch", "loss", "validation_loss", "path_loss"),
        extrasaction="ignore",
        lineterminator="\n",
    )
    losses.writeheader()
    losses.writerows(row | {"epoch": epoch} for epoch, row in enumerate(manifest.history, 1))
    write_text(layout.LOSS, table.getvalue())
