from scriptgraph.params import Params
from scriptgraph.prediction.training import pretrain
from scriptgraph.workspace import layout
from scriptgraph.workspace.grounded import read_path_sets


def run(params: Params) -> None:
    pretrain(read_path_sets("train", "narrated"), params.train, layout.PRETRAINED, layout.CHECKPOINTS)
