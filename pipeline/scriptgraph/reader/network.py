"""The reader's network: an entailment model, whose upper layers and output are ours and whose rest is the base's."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from torch.nn.utils.rnn import pad_sequence
from transformers import DebertaV2ForSequenceClassification

from scriptgraph.networks.onnx_export import write_onnx
from scriptgraph.reader.pairs import OUTPUTS
from scriptgraph.storage.hub import prepare_transformers

_HEADS = 6
_HEAD_WIDTH = 64
_MOST_TOKENS = 128  # the middle half of the base's table of distances has a row for each, up to this


def _by_head(values: torch.Tensor) -> torch.Tensor:
    """[..., tokens, width] becomes [..., heads, tokens, head's width]."""
    return values.reshape(*values.shape[:-1], _HEADS, _HEAD_WIDTH).transpose(-2, -3)


class Network(torch.nn.Module):
    """DeBERTa, as Transformers computes it for up to 128 tokens, but with only the distances that occur."""

    def __init__(self, base: Path, weights: Path | None = None) -> None:
        super().__init__()
        prepare_transformers()
        self.model: Any = DebertaV2ForSequenceClassification.from_pretrained(base, dtype=torch.float32)
        self.model.classifier = torch.nn.Linear(_HEADS * _HEAD_WIDTH, OUTPUTS["named"].stop)
        self.eval().requires_grad_(False)
        for part in self.model.classifier.parameters():
            part.zero_()
        # The file holds what training added to each tensor, in 8 bits, with a scale.
        changes = load_file(weights) if weights else {}
        for name, part in self.named_parameters():
            if name in changes:
                part.add_(changes[name] * changes[f"{name}.scale"])

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        """[pairs, tokens], padded with zeros. Gives logits [pairs, outputs]."""
        encoder = self.model.deberta.encoder
        states = self.model.deberta.embeddings(ids)  # [pairs, tokens, width]
        padding = (ids == 0)[:, None, None] * -1e4
        pairs, tokens = ids.shape
        distances = encoder.get_rel_embedding()[_MOST_TOKENS:-_MOST_TOKENS]
        occurring = slice(_MOST_TOKENS - tokens, _MOST_TOKENS + tokens)
        places = torch.arange(tokens, device=ids.device)
        apart = (places[:, None] - places + tokens).expand(pairs, _HEADS, -1, -1)
        for layer in encoder.layer:
            own = layer.attention.self
            queries = _by_head(own.query_proj(states))
            keys = _by_head(own.key_proj(states))
            # Content with content, content with distance, and distance with content
            scores = queries @ keys.transpose(2, 3)
            scores = scores + (queries @ _by_head(own.key_proj(distances)[occurring]).transpose(1, 2)).gather(3, apart)
            scores = scores + (_by_head(own.query_proj(distances)[occurring]) @ keys.transpose(2, 3)).gather(2, apart)
            attention = (scores / (3 * _HEAD_WIDTH) ** 0.5 + padding).softmax(dim=-1)
            attended = (attention @ _by_head(own.value_proj(states))).transpose(1, 2).flatten(2)
            # Of the last layer, only the first token's state is used.
            kept = slice(1 if layer is encoder.layer[-1] else None)
            states = layer.attention.output(attended[:, kept], states[:, kept])
            states = layer.output(layer.intermediate(states), states)
        return self.model.classifier(self.model.pooler(states))

    def predict(self, rows: list[list[int]]) -> np.ndarray:
        """The logits of one batch, on the device that the network is on."""
        ids = pad_sequence(list(map(torch.tensor, rows)), batch_first=True)
        return self(ids.to(self.model.device)).cpu().numpy()


if __name__ == "__main__":
    base, weights, folder = map(Path, sys.argv[1:])
    folder.mkdir()
    write_onnx(Network(base, weights), {"ids": torch.tensor([[1, 2678, 2, 2], [1, 2, 2, 0]])}, folder)
