import pandas as pd

from scriptgraph.core.config import Params
from scriptgraph.core.files import write_text
from scriptgraph.models.fitting import finetune
from scriptgraph.workspace import layout
from scriptgraph.workspace.grounded import training_paths


def run(params: Params) -> None:
    labelled, narrated = training_paths("labelled"), training_paths("narrated")
    manifest = finetune(labelled, narrated, params.train, layout.PRETRAINED, layout.MODEL, layout.CHECKPOINTS)
    losses = pd.DataFrame(manifest.history, columns=["stage", "epoch", "loss", "validation_loss", "path_loss"])
    write_text(layout.LOSS, losses.assign(epoch=losses.index + 1).to_csv(index=False, lineterminator="\n"))
