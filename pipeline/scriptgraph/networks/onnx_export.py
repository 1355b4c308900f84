"""Converting a Sentence Transformers model to ONNX, once on each machine."""

import logging
import sys
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import onnxruntime
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from sentence_transformers import SentenceTransformer

from scriptgraph.storage.disk import write_text
from scriptgraph.storage.hub import prepare_transformers


class _Pooled(torch.nn.Module):
    def __init__(self, model: SentenceTransformer) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        pooled = self.model({"input_ids": input_ids, "attention_mask": attention_mask})["sentence_embedding"]
        return pooled[:, : self.model.truncate_dim]


def load(source: Path, device: str) -> SentenceTransformer:
    """In full precision, whatever the weights are stored in."""
    prepare_transformers()
    return SentenceTransformer(str(source), device=device, model_kwargs={"dtype": torch.float32})


def _is_exportable(model: SentenceTransformer) -> bool:
    """The ONNX back end feeds token ids to a transformer, and pools all of them."""
    return hasattr(model[0], "auto_model") and all(getattr(module, "include_prompt", True) for module in model)


def _write_optimised(source: Path, target: Path) -> None:
    """With its operators fused, and its weights in a file that is mapped, it opens in a tenth of the time."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED  # fits any CPU
    options.optimized_model_filepath = str(target)
    options.add_session_config_entry("session.optimized_model_external_initializers_file_name", f"{target.stem}.data")
    # On a CPU, this fusion is slower than its two parts.
    onnxruntime.InferenceSession(source, options, disabled_optimizers=["SkipLayerNormFusion"])


def write_onnx(network: torch.nn.Module, example: dict[str, torch.Tensor], folder: Path) -> None:
    """As `exact.onnx` and `int8.onnx`. Each of the example's inputs is [texts, tokens]."""
    logging.disable(logging.WARNING)  # the quantiser advises on the root logger
    try:
        with TemporaryDirectory(dir=folder) as scratch, warnings.catch_warnings(action="ignore"):
            exact = Path(scratch, "exact.onnx")
            int8 = Path(scratch, "int8.onnx")
            torch.onnx.export(
                network.eval(),
                tuple(example.values()),
                exact,
                dynamo=False,
                input_names=list(example),
                dynamic_axes={name: {0: "texts", 1: "tokens"} for name in example},
                opset_version=17,
            )
            # Without `reduce_range`, products overflow on CPUs that lack VNNI.
            quantize_dynamic(
                exact,
                int8,
                op_types_to_quantize=["MatMul"],
                per_channel=True,
                reduce_range=True,
                weight_type=QuantType.QInt8,
            )
            for file in (exact, int8):
                _write_optimised(file, folder / file.name)
    finally:
        logging.disable(logging.NOTSET)


def export(source: Path, folder: Path) -> None:
    """Leaves the folder empty for a model that only Sentence Transformers can run."""
    model = load(source, "cpu")
    folder.mkdir()
    if not _is_exportable(model):
        return
    model[0].auto_model.set_attn_implementation("eager")
    write_text(folder / "prompt.txt", model.prompts.get(model.default_prompt_name, ""))
    example = model.tokenizer(["a text", "a longer text to pad to"], padding=True, return_tensors="pt")
    write_onnx(_Pooled(model), {name: example[name] for name in ("input_ids", "attention_mask")}, folder)
    tokenizer = model.tokenizer.backend_tokenizer
    tokenizer.no_padding()
    tokenizer.enable_truncation(model.max_seq_length)
    tokenizer.save(str(folder / "tokenizer.json"))


if __name__ == "__main__":
    export(*map(Path, sys.argv[1:]))
