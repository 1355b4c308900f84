import pandas as pd

from scriptgraph.files.disk import write_text
from scriptgraph.params import Params
from scriptgraph.prediction.fitted import read_model
from scriptgraph.prediction.fitting import finetune, training_key
from scriptgraph.workspace import layout
from scriptgraph.workspace.grounded import read_path_sets


def run(params: Params) -> None:
    labelled, narrated = read_path_sets("train", "labelled"), read_path_sets("train", "narrated")
    # DVC removes the model first, except in a workspace of format 1, where held-out videos rerun this stage too.
    manifest = read_model(layout.SCORED_MODEL).manifest if layout.SCORED_MODEL.exists() else None
    if not manifest or manifest.training != training_key(labelled, narrated, params.train, layout.PRETRAINED):
        manifest = finetune(
            labelled, narrated, params.train, layout.PRETRAINED, layout.SCORED_MODEL, layout.CHECKPOINTS
        )
    losses = pd.DataFrame(manifest.history, columns=["stage", "epoch", "loss", "validation_loss", "path_loss"])
    write_text(layout.LOSS, losses.assign(epoch=losses.index + 1).to_csv(index=False, lineterminator="\n"))
