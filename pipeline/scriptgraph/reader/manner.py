"""The sentence encoder with its upper half tuned, so that a remark's vector tells its kind and not its topic."""

import sys
from pathlib import Path

import torch

from scriptgraph.networks.onnx_export import write_onnx
from scriptgraph.reader.network import Network, through


class Manner(Network):
    frozen_layers = 3

    def lower(self, ids: torch.Tensor) -> torch.Tensor:
        """[remarks, tokens, width], from remarks of one length."""
        states = self.bert.embeddings(ids)
        for layer in self.bert.encoder.layer[: self.frozen_layers]:
            states = through(layer, states, states, torch.zeros(()))
        return states

    def upper(self, states: torch.Tensor, is_token: torch.Tensor) -> torch.Tensor:
        """[remarks, width]: the mean of the tokens' last states."""
        for layer in self.bert.encoder.layer[self.frozen_layers :]:
            states = through(layer, states, states, ~is_token[:, None, None] * -1e4)
        return (states * is_token[..., None]).sum(dim=1) / is_token.sum(dim=1, keepdim=True)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:  # type: ignore[override]
        return self.upper(self.lower(ids), ids >= 0)


if __name__ == "__main__":
    base, weights, folder = map(Path, sys.argv[1:])
    folder.mkdir()
    write_onnx(Manner(base, weights), {"ids": torch.tensor([[101, 2678, 2589, 102]] * 2)}, folder)
