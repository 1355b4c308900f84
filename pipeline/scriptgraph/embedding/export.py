"""Converting a Sentence Transformers model to ONNX, once on each machine."""

import logging
import warnings
from pathlib import Path

import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from sentence_transformers import SentenceTransformer

from scriptgraph.core.hub import quieten_transformers


class _Pooled(torch.nn.Module):
    def __init__(self, model: SentenceTransformer) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        return self.model({"input_ids": input_ids, "attention_mask": attention_mask})["sentence_embedding"]


def export(source: Path, folder: Path) -> None:
    quieten_transformers()
    model = SentenceTransformer(str(source), device="cpu", model_kwargs={"attn_implementation": "eager"})
    folder.mkdir()
    names = ["input_ids", "attention_mask"]
    example = model.tokenizer(["a text", "a longer text to pad to"], padding=True, return_tensors="pt")
    logging.disable(logging.WARNING)  # the quantiser advises on the root logger
    try:
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                _Pooled(model).eval(),
                tuple(example[name] for name in names),
                folder / "exact.onnx",
                dynamo=False,
                input_names=names,
                dynamic_axes={name: {0: "texts", 1: "tokens"} for name in names},
                opset_version=17,
            )
        # Without `reduce_range`, products overflow on CPUs that lack VNNI.
        quantize_dynamic(
            folder / "exact.onnx",
            folder / "int8.onnx",
            op_types_to_quantize=["MatMul"],
            per_channel=True,
            reduce_range=True,
            weight_type=QuantType.QInt8,
        )
    finally:
        logging.disable(logging.NOTSET)
    tokenizer = model.tokenizer.backend_tokenizer
    tokenizer.no_padding()
    tokenizer.enable_truncation(model.max_seq_length)
    tokenizer.save(str(folder / "tokenizer.json"))
