"""The reader's network: a cross-encoder, whose upper layers and output are ours and whose rest is the base model's."""

import sys
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from transformers import BertModel

from scriptgraph.networks.onnx_export import write_onnx
from scriptgraph.storage.hub import prepare_transformers


def through(layer: Any, asking: torch.Tensor, states: torch.Tensor, padding: torch.Tensor) -> torch.Tensor:
    """One of BERT's layers, for the tokens `asking`: softmax(Q K' / sqrt(d)) V, and then its feed-forward block."""
    own = layer.attention.self

    def by_head(values: torch.Tensor) -> torch.Tensor:  # [pairs, heads, tokens, d]
        return values.reshape(values.shape[0], -1, own.num_attention_heads, own.attention_head_size).transpose(1, 2)

    scores = by_head(own.query(asking)) @ by_head(own.key(states)).transpose(2, 3) / own.attention_head_size**0.5
    attended = ((scores + padding).softmax(dim=-1) @ by_head(own.value(states))).transpose(1, 2).flatten(2)
    asking = layer.attention.output(attended, asking)
    return layer.output(layer.intermediate(asking), asking)


class Network(torch.nn.Module):
    frozen_layers = 1

    def __init__(self, base: Path, weights: Path | None = None) -> None:
        super().__init__()
        prepare_transformers()
        self.bert = BertModel.from_pretrained(base, dtype=torch.float32).eval()
        self.bert.embeddings.requires_grad_(False)
        self.bert.encoder.layer[: self.frozen_layers].requires_grad_(False)
        self.bert.pooler = None
        self.output = torch.nn.Linear(self.bert.config.hidden_size, 3)
        if weights:
            self.load_state_dict(self.state_dict() | load_file(weights))

    def forward(self, ids: torch.Tensor, sides: torch.Tensor) -> torch.Tensor:
        """[pairs, tokens] each, padded with zeros. Gives logits [pairs, 3]."""
        states = self.bert.embeddings(ids, token_type_ids=sides)  # [pairs, tokens, width]
        padding = (ids == 0)[:, None, None] * -1e4
        *lower, top = self.bert.encoder.layer
        for layer in lower:
            states = through(layer, states, states, padding)
        # Only the first token's last state is used, and leaving out the others saves a seventh of the time.
        return self.output(through(top, states[:, :1], states, padding)[:, 0])

    def save(self, path: Path) -> None:
        """What training changes, in half precision."""
        save_file({name: part.detach().half() for name, part in self.named_parameters() if part.requires_grad}, path)


def export(base: Path, weights: Path, folder: Path) -> None:
    folder.mkdir()
    ids = torch.tensor([[101, 2678, 102, 102], [101, 102, 102, 0]])
    write_onnx(Network(base, weights), {"ids": ids, "sides": torch.zeros_like(ids)}, folder)


if __name__ == "__main__":
    export(*map(Path, sys.argv[1:]))
