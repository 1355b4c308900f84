"""The model that is scored has seen no held-out path. The one that users get has seen every path."""

from scriptgraph.params import Params
from scriptgraph.prediction.model_folder import model_outputs, read_model
from scriptgraph.prediction.training import finetune, pretrain, with_new_counts
from scriptgraph.storage.disk import write_text
from scriptgraph.storage.versions import result_key
from scriptgraph.workspace import layout
from scriptgraph.workspace.path_sets import read_path_sets
from scriptgraph.workspace.stages.common import unless_current

_LOSSES = ("loss", "validation_loss", "path_loss")


def run(params: Params) -> None:
    labelled, narrated = read_path_sets("train")
    pretrain(narrated, params.train, layout.PRETRAINED, layout.CHECKPOINTS)

    def fit_scored() -> None:
        outputs = model_outputs(layout.SCORED_MODEL, layout.KEPT / "scored")
        finetune(labelled, narrated, params.train, layout.PRETRAINED, outputs, layout.CHECKPOINTS, layout.cache)

    unless_current(layout.SCORED_MODEL, result_key("path model", labelled, narrated, params.train), fit_scored)
    scored = read_model(layout.SCORED_MODEL)

    final = model_outputs(layout.MODEL, layout.KEPT / "final")
    if params.refit.network:
        finetune(*read_path_sets("all"), params.train, layout.PRETRAINED, final, layout.CHECKPOINTS, layout.cache)
    else:
        with_new_counts(scored, *read_path_sets("all"), final, layout.cache)

    history = enumerate(scored.manifest.history, 1)
    rows = [(row["stage"], epoch, *(row.get(name, "") for name in _LOSSES)) for epoch, row in history]
    write_text(layout.LOSS, "".join(",".join(map(str, row)) + "\n" for row in [("stage", "epoch", *_LOSSES), *rows]))
