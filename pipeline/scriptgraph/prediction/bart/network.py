"""BART's own weights, with a decoder pass over a tree of positions in place of a row."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence
from transformers import BartForConditionalGeneration

from scriptgraph.compute import has_bfloat16, working_device
from scriptgraph.errors import ScriptgraphError
from scriptgraph.params import Recipe
from scriptgraph.paths import done_matrix
from scriptgraph.prediction.bart.symbols import SEPARATOR, Spelled, Speller, Word
from scriptgraph.storage.hub import prepare_transformers

_POINTER_FILE = "pointer.safetensors"
_POINTER_NORM = 2.0  # about the length of BART's own token embeddings
_POINTER_SHARPNESS = 0.2  # untrained pointer logits are far too sure of themselves
_TOKENS_AT_ONCE = 4_096  # of the vocabulary, so that their logits stay in the processor's cache

# Self-attention, given a layer's number and the new positions' queries, keys and values [B, N, D].
SelfAttention = Callable[[int, Tensor, Tensor, Tensor], Tensor]


class Encoded(NamedTuple):
    """B libraries of at most S tokens, ready for the decoder."""

    memory: list[tuple[Tensor, Tensor]]  # cross-attention keys and values of each layer, [B, S, D]
    mask: Tensor  # [B, 1, S]
    symbols: list[Tensor]  # for each library, its symbols' embeddings [symbols, D]


class Network(nn.Module):
    def __init__(self, folder: Path, recipe: Recipe) -> None:
        """Load a BART checkpoint, or a folder written by `save`."""
        super().__init__()
        if recipe.spelling == "pointer" and recipe.normalise == "vocabulary":
            raise ScriptgraphError("Pointers are not in the vocabulary: set `normalise: allowed` or `spelling: text`.")
        prepare_transformers()
        self.recipe = recipe
        dropouts = dict.fromkeys(("dropout", "attention_dropout", "activation_dropout"), recipe.dropout)
        self.bart: Any = BartForConditionalGeneration.from_pretrained(folder, dtype=torch.float32, **dropouts)
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        if tokenizer.add_tokens([SEPARATOR]):
            table = self.bart.resize_token_embeddings(tokenizer.get_vocab_size(), mean_resizing=False)
            table.weight.data[-1] = table.weight.data[tokenizer.token_to_id(";")]
        self.speller = Speller(tokenizer, recipe.spelling, self.bart.config.max_position_embeddings)

        # What a step's context in the library adds to its pointer. It starts at nothing.
        width = self.bart.config.d_model
        self.context = nn.Linear(width, width, bias=False)
        nn.init.zeros_(self.context.weight)
        if (folder / _POINTER_FILE).exists():
            self.context.load_state_dict(load_file(folder / _POINTER_FILE))
        self.device = working_device()
        self._bf16 = recipe.mixed_precision and has_bfloat16(self.device)
        if "encoder" in recipe.frozen:
            self.freeze(self.bart.model.encoder)
        self.bart.model.shared.requires_grad_("embeddings" not in recipe.frozen)
        self.to(self.device).eval()

    def save(self, folder: Path) -> None:
        self.bart.save_pretrained(folder)
        self.speller.tokenizer.save(str(folder / "tokenizer.json"))
        save_file(self.context.state_dict(), folder / _POINTER_FILE)

    def _precision(self) -> torch.autocast:
        return torch.autocast(self.device, torch.bfloat16, enabled=self._bf16)

    def freeze(self, part: nn.Module) -> None:
        """Weights that no longer change are cast once, where autocast would cast them at every pass."""
        part.requires_grad_(False)
        for module in part.modules():
            if self._bf16 and isinstance(module, nn.Linear):
                module.to(torch.bfloat16)

    def tensor(self, values: Any) -> Tensor:
        return torch.as_tensor(values, device=self.device)

    def encode(self, libraries: Sequence[Spelled]) -> Encoded:
        pad = self.bart.config.pad_token_id
        source = pad_sequence([self.tensor(library.source) for library in libraries], True, pad)  # [B, S]
        mask = source != pad
        attentions = [layer.encoder_attn for layer in self.bart.model.decoder.layers]
        with self._precision():
            states = self.bart.model.encoder(source, mask).last_hidden_state
            memory = [(attention.k_proj(states), attention.v_proj(states)) for attention in attentions]
            return Encoded(memory, mask[:, None], list(map(self.symbols, libraries, states)))

    def symbols(self, library: Spelled, states: Tensor) -> Tensor:
        """The embeddings that the decoder reads and scores. A pointer pools its step's tokens and encoder states."""
        embed = self.bart.model.shared
        tokens = embed(self.tensor(library.tokens))
        if self.recipe.spelling != "pointer":
            return tokens
        spans = self.tensor(done_matrix(library.spans, len(library.source) - 1))
        pooling = spans / spans.sum(1, keepdim=True).clip(1)  # [steps, S]
        words = (pooling @ embed(self.tensor(library.source))).float()
        # Steps of one task share many words. Centring leaves what tells them apart.
        words = functional.normalize(words - words.mean(0), dim=-1) * _POINTER_NORM
        return torch.cat([tokens, words + self.context(pooling @ states[: len(library.source)])])

    def attend(self, mask: Tensor, *parts: Tensor) -> Tensor:
        """[B, N, D]. The `parts` are queries [B, N, D], keys and values [B, S, D]; `mask` broadcasts to [B, N, S]."""
        heads = self.bart.config.decoder_attention_heads
        query, key, value = (part.unflatten(-1, (heads, -1)).transpose(1, 2) for part in parts)
        dropout = self.recipe.dropout if self.training else 0
        mixed = functional.scaled_dot_product_attention(query, key, value, mask[:, None], dropout)
        return mixed.transpose(1, 2).flatten(2)

    def _linear(self, inputs: Tensor, *weight_and_bias: Tensor) -> Tensor:
        """On a CPU, fp32 goes to oneDNN, as bf16 does anyway. On AMD's, torch's default takes twice as long."""
        if self.device == "cpu" and not self._bf16 and torch.backends.mkldnn.is_available():
            return functional.linear(inputs.to_mkldnn(), *weight_and_bias).to_dense()
        return functional.linear(inputs, *weight_and_bias)

    def decode(self, encoded: Encoded, batch: Sequence[Iterable[Word]], self_attention: SelfAttention) -> Tensor:
        """Last hidden states [B, N, D], for each library's nodes. A node is named by the symbols up to it."""
        decoder = self.bart.model.decoder
        inputs = []
        for nodes, table in zip(batch, encoded.symbols):
            symbols, depths = self.tensor([(node[-1], len(node) - 1) for node in nodes]).T
            # Unlike indexing, `embedding` sums its gradient in a fixed order, so a seed fixes the result.
            inputs.append(functional.embedding(symbols, table) + decoder.embed_positions(None, position_ids=depths)[0])
        drop = nn.Dropout(self.recipe.dropout).train(self.training)
        hidden = drop(decoder.layernorm_embedding(pad_sequence(inputs, True)))

        def through(layer: nn.Linear, inputs: Tensor) -> Tensor:
            return self._linear(inputs, layer.weight, layer.bias)

        with self._precision():
            for number, (layer, memory) in enumerate(zip(decoder.layers, encoded.memory)):
                own = layer.self_attn
                cross = layer.encoder_attn
                parts = (through(part, hidden) for part in (own.q_proj, own.k_proj, own.v_proj))
                recalled = self_attention(number, *parts)
                hidden = layer.self_attn_layer_norm(hidden + drop(through(own.out_proj, recalled)))
                read = self.attend(encoded.mask, through(cross.q_proj, hidden), *memory)
                hidden = layer.encoder_attn_layer_norm(hidden + drop(through(cross.out_proj, read)))
                wide = drop(layer.activation_fn(through(layer.fc1, hidden)))
                hidden = layer.final_layer_norm(hidden + drop(through(layer.fc2, wide)))
        return hidden

    def log_probabilities(self, hidden: Tensor, symbols: Tensor, allowed: Any) -> Tensor:
        """[forks, symbols], from hidden states [forks, D]. Entries that are not `allowed` mean nothing."""
        logits = hidden @ symbols.T
        if self.recipe.normalise == "vocabulary":
            parts = self.bart.lm_head.weight.split(_TOKENS_AT_ONCE)
            totals = torch.stack([self._linear(hidden, part).logsumexp(-1, keepdim=True) for part in parts])
            return logits - totals.logsumexp(0)
        if self.recipe.spelling == "pointer":
            logits *= _POINTER_SHARPNESS
        return logits.where(self.tensor(allowed), -1e9).log_softmax(-1)
