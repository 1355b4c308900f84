"""The model that users get has seen every path. The one that is scored has seen none that is held out."""

from scriptgraph.params import Params
from scriptgraph.prediction.model_folder import read_model
from scriptgraph.prediction.training import finetune, with_new_counts
from scriptgraph.storage.cache import Cache
from scriptgraph.workspace import layout
from scriptgraph.workspace.grounded import read_path_sets


def run(params: Params) -> None:
    labelled = read_path_sets("all", "labelled")
    narrated = read_path_sets("all", "narrated")
    if params.refit.network:
        finetune(labelled, narrated, params.train, layout.PRETRAINED, layout.MODEL, layout.CHECKPOINTS)
    else:
        with_new_counts(read_model(layout.SCORED_MODEL), labelled, narrated, layout.MODEL, Cache(layout.CACHE))
