"""The state of a training run at the end of an epoch, in one safetensors file."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from scriptgraph.files.disk import replacing, to_json
from scriptgraph.progress import log


@dataclass(slots=True)
class Run:
    weights: dict[str, Tensor]  # those being trained
    optimizer: torch.optim.Optimizer
    kept: dict[str, Tensor] = field(default_factory=dict)  # those to end with
    history: list[dict[str, float]] = field(default_factory=list)  # a row an epoch

    def keep(self, share: float) -> None:
        """Move the kept weights this share of the way to the present ones."""
        for name, weight in self.weights.items():
            now = weight.detach().to("cpu", copy=True)
            self.kept[name] = self.kept.get(name, now).lerp_(now, share)

    def save(self, path: Path) -> None:
        tensors = {f"weights/{name}": weight.detach() for name, weight in self.weights.items()}
        tensors |= {f"kept/{name}": weight for name, weight in self.kept.items()}
        for number, moments in self.optimizer.state_dict()["state"].items():
            tensors |= {f"{number}/{name}": moment for name, moment in moments.items()}
        with replacing(path) as partial:
            save_file(tensors, partial, {"history": to_json(self.history)})

    def resume(self, path: Path) -> None:
        if not path.exists():
            return
        groups: dict[str, dict[str, Tensor]] = {"kept": {}}
        try:
            with safe_open(path, "pt") as file:
                history = json.loads(file.metadata()["history"])
                for key in file.offset_keys():
                    group, name = key.split("/")
                    groups.setdefault(group, {})[name] = file.get_tensor(key).clone()
        except SafetensorError:
            log.warning("%s is damaged, so training starts again", path)
            return
        for name, weight in groups.pop("weights").items():
            self.weights[name].data.copy_(weight)
        self.kept, self.history = groups.pop("kept"), history
        moments = {int(number): state for number, state in groups.items()}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})
        log.info("Resuming after epoch %d", len(history))
