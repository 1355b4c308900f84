from scriptgraph.core.config import Params
from scriptgraph.models.fitting import pretrain
from scriptgraph.workspace import layout
from scriptgraph.workspace.grounded import training_paths


def run(params: Params) -> None:
    pretrain(training_paths("narrated"), params.train, layout.PRETRAINED, layout.CHECKPOINTS)
