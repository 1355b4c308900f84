"""A small chat model on a llama.cpp server, which must be on PATH. It listens on 127.0.0.1 alone."""

import json
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import urlopen

import gguf
from safetensors.torch import load_file

from scriptgraph.compute import cores
from scriptgraph.errors import ScriptgraphError
from scriptgraph.storage.hub import fetch

_SMALL = ("HuggingFaceTB/SmolLM2-135M-Instruct", "HuggingFaceTB/SmolLM2-360M-Instruct")


def small_model() -> str | None:
    """The smallest that can be fetched, since a mirror of the hub may have only some."""
    for name in _SMALL:
        with suppress(ScriptgraphError):
            return fetch(name).name
    return None


def write_gguf(model: str, path: Path) -> Path:
    """A SmolLM2 checkpoint in llama.cpp's format, in 8 bits."""
    folder = fetch(model).folder
    config, tokenizer, about = (
        json.loads((folder / f"{name}.json").read_bytes()) for name in ("config", "tokenizer", "tokenizer_config")
    )
    out = gguf.GGUFWriter(path, "llama")
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_block_count(config["num_hidden_layers"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_head_count(config["num_attention_heads"])
    out.add_head_count_kv(config["num_key_value_heads"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    out.add_rope_freq_base(config["rope_theta"])

    vocabulary = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(tokens)
    out.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    out.add_token_merges(tokenizer["model"]["merges"])
    out.add_bos_token_id(config["bos_token_id"])
    out.add_eos_token_id(config["eos_token_id"])
    out.add_add_bos_token(False)
    out.add_chat_template(about["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    half_a_head = config["hidden_size"] // config["num_attention_heads"] // 2
    for name, tensor in load_file(folder / "model.safetensors").items():
        weights = tensor.float().numpy()
        kind = gguf.GGMLQuantizationType["Q8_0" if tensor.ndim == 2 else "F32"]
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # transformers rotates the two halves of a head against each other, and llama.cpp its neighbouring rows.
            weights = weights.reshape(-1, 2, half_a_head, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        out.add_tensor(names.get_name(name, [".weight"]), gguf.quantize(weights, kind), raw_dtype=kind)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()
    return path


@contextmanager
def serving(model: Path, context: int) -> Iterator[str]:
    """Gives the server's `base_url`. It takes one call at a time, of up to `context` tokens."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --ctx-size {context} --parallel 1 --threads {cores()}"
    options += " --flash-attn off --cache-type-k f32 --cache-type-v f32"  # thrice as fast where the build lacks F16C
    command = ["llama-server", "--model", model, "--offline", "--no-webui", "--cache-ram", "0", *options.split()]
    with model.with_suffix(".log").open("w") as log, subprocess.Popen(command, stdout=log, stderr=log) as server:
        try:
            while server.poll() is None:
                with suppress(OSError), urlopen(f"http://127.0.0.1:{port}/health", timeout=5):
                    break
                time.sleep(0.2)
            else:
                raise RuntimeError(f"llama-server has stopped. See {log.name}.")
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.terminate()
